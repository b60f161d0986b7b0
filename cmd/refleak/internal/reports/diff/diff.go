// Package diff finds the lines whose references grew between two reports.
package diff

import (
	"cmp"
	"slices"
	"time"

	"github.com/refleak/refleak/internal/rt/report"
)

// Changes is how one report differs from an earlier one.
type Changes struct {
	Answer report.Answer `json:"answer"`
	Old    Summary       `json:"old"`
	New    Summary       `json:"new"`
	// Unchecked is that of both reports: a line that either missed may have grown unseen.
	Unchecked []string `json:"unchecked,omitempty"`
	Notes     []string `json:"notes,omitempty"`
	Grown     []Change `json:"sites"`
	Shrunk    []Change `json:"shrunk"`

	sources *report.Sources
}

// A Summary stands for a whole report.
type Summary struct {
	Time  time.Time `json:"time"`
	Count int64     `json:"count"`
}

// A Change is how the references of one line and type changed.
type Change struct {
	report.Total
	Old   int64 `json:"old_count"`
	Delta int64 `json:"delta"`
	// NewlyLeaked is the growth in references that are findings. It can be
	// positive while Delta is not: a held reference may turn out lost.
	NewlyLeaked int64 `json:"newly_leaked,omitempty"`
}

// Compare returns the changes from before to after, the largest first.
func Compare(before, after report.Report) Changes {
	c := Changes{
		Old:       Summary{before.Time, before.Count()},
		New:       Summary{after.Time, after.Count()},
		Notes:     notes(before, after),
		Unchecked: ofBoth(before.Unchecked, report.Unchecked(after)),
		Grown:     []Change{},
		Shrunk:    []Change{},
		sources:   report.NewSources(after),
	}
	old, now := report.Totals(before), report.Totals(after)
	if before.Process == "" || before.Process != after.Process {
		followMoves(old, now)
	}
	left := map[report.Origin]report.Total{}
	for _, t := range old {
		left[t.Origin()] = t
	}
	for _, t := range now {
		c.add(t, left[t.Origin()])
		delete(left, t.Origin())
	}
	for _, t := range old {
		if _, gone := left[t.Origin()]; gone {
			c.add(report.Total{Frame: t.Frame, Type: t.Type, Verdict: t.Verdict}, t)
		}
	}
	slices.SortStableFunc(c.Grown, func(a, b Change) int {
		return cmp.Or(cmp.Compare(b.NewlyLeaked, a.NewlyLeaked), cmp.Compare(b.Delta, a.Delta))
	})
	slices.SortStableFunc(c.Shrunk, func(a, b Change) int { return cmp.Compare(a.Delta, b.Delta) })
	c.Answer = report.Decide(len(c.Grown) > 0, c.Unchecked)
	return c
}

func (c *Changes) add(now, old report.Total) {
	change := Change{Total: now, Old: old.Count, Delta: now.Count - old.Count, NewlyLeaked: max(now.Leaked-old.Leaked, 0)}
	switch {
	case change.Delta > 0 || change.NewlyLeaked > 0:
		c.Grown = append(c.Grown, change)
	case change.Delta < 0:
		c.Shrunk = append(c.Shrunk, change)
	}
}

// followMoves renumbers old's lines where a function has as many sites of a
// type in both reports: between two builds, those are most likely the same
// sites, moved.
func followMoves(old, now []report.Total) {
	byFunction := func(totals []report.Total) map[report.Origin][]*report.Total {
		groups := map[report.Origin][]*report.Total{}
		for i := range totals {
			key := report.Origin{Frame: report.Frame{Function: totals[i].Function}, Type: totals[i].Type}
			groups[key] = append(groups[key], &totals[i])
		}
		for _, group := range groups {
			slices.SortFunc(group, func(a, b *report.Total) int { return cmp.Compare(a.Line, b.Line) })
		}
		return groups
	}
	targets := byFunction(now)
	for key, group := range byFunction(old) {
		if len(group) == len(targets[key]) {
			for i, t := range group {
				t.Frame = targets[key][i].Frame
			}
		}
	}
}

func ofBoth(before, after []string) []string {
	lines := slices.Clone(after)
	for _, line := range before {
		if !slices.Contains(after, line) {
			lines = append(lines, "in OLD, "+line)
		}
	}
	return lines
}

func notes(before, after report.Report) []string {
	notes := ofBoth(before.Notes, after.Notes)
	if after.Time.Before(before.Time) {
		notes = append(notes, "NEW was taken before OLD")
	}
	return notes
}
