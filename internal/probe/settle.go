package probe

import (
	"fmt"
	"slices"

	"github.com/refleak/refleak/internal/live"
)

// settle ends the histories of the counts that are above zero without being
// leaks, and returns notes on those that it cannot be sure of.
func settle() (notes []string) {
	byKind := map[*Kind][]live.Leftover{}
	for _, l := range live.Reconcile() {
		kind := l.Kind.(*Kind)
		kind.swapLeaving(nil) // or it would seem to be in reach
		if kind.isPreset(l) {
			live.CountEnd(l.Counter)
		} else {
			byKind[kind] = append(byKind[kind], l)
		}
	}
	for kind, left := range byKind {
		for _, l := range kind.staleCopies(left) {
			live.CountEnd(l.Counter)
			notes = append(notes, fmt.Sprintf("%s moves in memory, so counts at its old addresses were left out, and a leak may be among them", l.Type))
		}
	}
	slices.Sort(notes)
	return slices.Compact(notes)
}
