package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/refleak/refleak/bench/internal/mutant"
)

// A finder runs a command on the files as they are, and returns the lines that head its findings. The faults choose its tests.
type finder func([]*fault) ([]place, error)

// try returns the faults that bring a new finding at the right line. One may hide another, so a miss stands only if it was alone.
func try(faults []*fault, run finder) (map[*fault]bool, error) {
	found := map[*fault]bool{}
	if len(faults) == 0 {
		return found, nil
	}
	unchanged, err := run(faults)
	for pending := batchesOf(faults); err == nil && len(pending) > 0; pending = pending[1:] {
		var findings []place
		b := pending[0]
		findings, err = b.findings(run)
		for _, f := range b {
			found[f] = slices.ContainsFunc(findings, func(p place) bool { return f.isNamedBy(p) && !slices.Contains(unchanged, p) })
		}
		switch left := slices.DeleteFunc(slices.Clone(b), func(f *fault) bool { return found[f] }); {
		case len(b) == 1 || len(left) == 0:
		case len(left) < len(b):
			pending = append(pending, left)
		default:
			pending = append(pending, left[:len(left)/2], left[len(left)/2:])
		}
	}
	return found, err
}

// findings plants the faults, runs the command, and takes them out again. A command that fails has found nothing.
func (b batch) findings(run finder) (findings []place, err error) {
	originals := map[string][]byte{}
	defer func() {
		for file, text := range originals {
			err = errors.Join(err, os.WriteFile(file, text, 0o666))
		}
	}()
	for _, f := range b {
		if originals[f.File] != nil {
			continue
		}
		text, err := os.ReadFile(f.File)
		if err != nil {
			return nil, err
		}
		originals[f.File] = text
		if err := os.WriteFile(f.File, []byte(b.planted(f.File, string(text))), 0o666); err != nil {
			return nil, err
		}
	}
	findings, failure := run(b)
	if failure != nil {
		fmt.Println(failure)
	}
	for i, p := range findings {
		findings[i] = b.original(p)
	}
	return findings, nil
}

func testFindings(faults []*fault) (findings []place, err error) {
	var tests []mutant.Test
	for _, f := range faults {
		tests = append(tests, f.testedBy...)
	}
	r, err := project.Test(nil, mutant.Selecting(tests))
	if len(faults) == 1 && len(r.Unchecked) > 0 {
		fmt.Printf("with %s at %s: %s\n", faults[0].kind, faults[0].place, r.Unchecked[0])
	}
	for _, site := range r.Findings() {
		findings = append(findings, place{filepath.FromSlash(site.File), site.Line})
	}
	return findings, err
}

func vetFindings(patterns []string) (findings []place, err error) {
	cmd := exec.Command(project.Refleak, append([]string{"vet", "-format=json"}, patterns...)...)
	cmd.Dir = project.Dir
	out, failure := cmd.Output() // findings make it fail too
	var r struct {
		Findings []struct {
			File string
			Line int
		}
	}
	if err := json.Unmarshal(out, &r); err != nil {
		return nil, errors.Join(failure, err)
	}
	for _, f := range r.Findings {
		findings = append(findings, place{f.File, f.Line})
	}
	return findings, nil
}
