package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
)

type place struct {
	file string
	line int
}

func (p place) String() string { return fmt.Sprintf("%s:%d", filepath.Base(p.file), p.line) }

type kind string

const (
	putDoubled  kind = "a Put doubled"
	freeDoubled kind = "a free doubled"
	freeRemoved kind = "a free removed"
)

// A fault is one change to a release.
type fault struct {
	*release
	kind kind
}

// faultsOf leaves out the removal of a free whose allocation the source does not show. That of a Put is legal.
func faultsOf(releases []*release) (faults []*fault) {
	for _, r := range releases {
		if !r.frees {
			faults = append(faults, &fault{r, putDoubled})
			continue
		}
		if faults = append(faults, &fault{r, freeDoubled}); len(r.allocated) > 0 {
			faults = append(faults, &fault{r, freeRemoved})
		}
	}
	return faults
}

// A batch is faults that are planted together, each in a function of its own.
type batch []*fault

func batchesOf(faults []*fault) (batches []batch) {
	for _, f := range faults {
		i := slices.IndexFunc(batches, func(b batch) bool {
			return !slices.ContainsFunc(b, func(other *fault) bool { return other.function == f.function })
		})
		if i < 0 {
			i, batches = len(batches), append(batches, nil)
		}
		batches[i] = append(batches[i], f)
	}
	return batches
}

// planted returns the text of a file with the faults in it. A doubled statement has a line of its own.
func (b batch) planted(file, text string) string {
	lastFirst := slices.SortedFunc(slices.Values(b), func(f, g *fault) int { return cmp.Compare(g.Start, f.Start) })
	for _, f := range lastFirst {
		switch {
		case f.File != file:
		case f.kind == freeRemoved:
			text = f.Replace(text, f.Disabled(text))
		default:
			text = f.Replace(text, text[f.Start:f.End]+"\n"+text[f.Start:f.End])
		}
	}
	return text
}

// original returns the place that a line had before the faults were planted. Both of a doubled statement's give the same.
func (b batch) original(p place) place {
	var doubled []int
	for _, f := range b {
		if f.File == p.file && f.kind != freeRemoved {
			doubled = append(doubled, f.place.line)
		}
	}
	slices.Sort(doubled)
	for _, line := range doubled {
		if line < p.line {
			p.line--
		}
	}
	return p
}

// isNamedBy reports whether a finding at p names the fault.
func (f *fault) isNamedBy(p place) bool {
	if f.kind == freeRemoved {
		return slices.Contains(f.allocated, p)
	}
	return p == f.place
}
