package live

import (
	"slices"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/report"
)

// maxChanges bounds the history of one count.
const maxChanges = 128

// A Change is all that one call stack added to a count, or took from it.
type Change struct {
	Stack callstack.ID
	Delta int64
	// Labels and Born are those of the latest call.
	Labels *goruntime.Labels
	Born   int64
}

// A History is a copy of one count's tally. The first change is its Init.
type History struct {
	Address uintptr
	Type    string
	Bytes   int64
	Balance int64
	Changes []Change
	// Dropped counts the calls that are in Balance but not in Changes.
	Dropped int64
}

// Describe returns the changes with their stacks named.
func (h *History) Describe() []report.Change {
	changes := make([]report.Change, len(h.Changes))
	for i, c := range h.Changes {
		changes[i] = report.Change{Delta: c.Delta, Stack: slices.Clone(c.Stack.Frames())}
	}
	return changes
}

type tally struct {
	balance int64
	dropped int64
	changes []Change
	first   [3]Change // backs changes for the usual short life
}

//go:norace
func (t *tally) note(c Change) {
	t.balance += c.Delta
	// Parallel subtests share their stacks, and differ only in their labels.
	byLabels := trackAll.Load() > 0
	for i := range t.changes {
		old := &t.changes[i]
		if old.Stack == c.Stack && (old.Delta > 0) == (c.Delta > 0) && (old.Labels == c.Labels || !byLabels) {
			old.Delta += c.Delta
			old.Labels, old.Born = c.Labels, c.Born
			return
		}
	}
	n := len(t.changes)
	if n == maxChanges {
		// The last place goes to the latest increment: the newest is likelier to
		// be outstanding than one from the middle of a long life.
		t.dropped++
		if c.Delta > 0 {
			t.changes[n-1] = c
		}
		return
	}
	if n == cap(t.changes) {
		t.grow()
	}
	t.changes = t.changes[:n+1]
	t.changes[n] = c
}

//go:norace
func (t *tally) grow() {
	grown := make([]Change, len(t.changes), min(maxChanges, 2*len(t.changes)+2))
	for i := range grown { // copy would report to the race detector
		grown[i] = t.changes[i]
	}
	t.changes = grown
}

func (r *record) history() *History {
	return &History{
		Address: r.address, Type: asWritten(r.name), Bytes: r.bytes,
		Balance: r.balance, Changes: slices.Clone(r.changes), Dropped: r.dropped,
	}
}
