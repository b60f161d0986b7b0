package probe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
)

// settle ends the histories of the counts that are above zero without being
// leaks, and returns notes on those that it cannot be sure of.
func settle() (notes []string) {
	byKind := map[*Kind][]live.Leftover{}
	for _, l := range live.Reconcile() {
		kind := l.Kind.(*Kind)
		kind.swapLeaving(nil) // or it would seem to be in reach
		switch {
		case kind.isPreset(l):
			// Nothing changes the count when the next user takes the object, and drops it.
			live.CountEnd(l.Counter)
			notes = append(notes, fmt.Sprintf("%s seems to be reused, so counts that were set during a release and never changed were left out, and a leak may be among them", l.Type))
		case kind.hasEnded(l):
			live.CountEnd(l.Counter)
		default:
			byKind[kind] = append(byKind[kind], l)
		}
	}
	for kind, left := range byKind {
		for _, l := range kind.staleCopies(left) {
			live.CountEnd(l.Counter)
			notes = append(notes, fmt.Sprintf("%s seems to move in memory, so counts at its old addresses were left out, and a leak may be among them", l.Type))
		}
	}
	slices.Sort(notes)
	return slices.Compact(notes)
}

// isPreset reports whether the count was only set for a next user, by the
// release that put the object on a free list.
func (k *Kind) isPreset(l live.Leftover) bool {
	return len(l.Changes) == 1 && slices.ContainsFunc(l.Changes[0].Stack.Frames(), func(f report.Frame) bool {
		function := strings.Replace(f.Function, "[...]", "", 1)
		return slices.ContainsFunc(k.Releases, func(method string) bool { return strings.HasSuffix(function, method) })
	})
}

func (k *Kind) hasEnded(l live.Leftover) bool {
	return k.EndsAtOne && l.Balance == 1 && slices.ContainsFunc(l.Changes, func(c live.Change) bool { return c.Delta < 0 })
}
