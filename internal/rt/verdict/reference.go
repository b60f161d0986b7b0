package verdict

import (
	"cmp"
	"slices"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/pairing"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/rt/resource"
)

// A reference is one handle, or the unmatched increments that one call stack
// made to one count.
type reference struct {
	stack  callstack.ID
	typ    string
	count  int64
	bytes  int64
	born   int64
	labels *goruntime.Labels
	kind   resource.Kind
	// These are for a count: its history, the index of the acquire in that, and the leaked objects that point to it.
	history *live.History
	change  int
	holders []*root
}

func handleReference(h *live.Handle) reference {
	return reference{kind: resource.Handle, stack: h.Stack, typ: h.Type, count: 1, bytes: h.Bytes, born: h.Born, labels: h.Labels}
}

// referencesOf returns those of m that are owed. They are good until the next call.
func (c *census) referencesOf(m *live.Member, holders []*root) []reference {
	if m.Kind == resource.Handle {
		return append(c.references[:0], handleReference(m.Handle()))
	}
	return owed(c.references[:0], m.History(&c.scratch), holders)
}

// owed returns the references that a count still has. It uses room where there is nothing to pair, as for most.
func owed(room []reference, h *live.History, holders []*root) []reference {
	switch {
	case h.Balance == 0 || !slices.ContainsFunc(h.Changes, func(c live.Change) bool { return c.Delta > 0 }):
		return nil
	case len(h.Changes) > 1 || h.Dropped > 0:
		return unmatched(h, holders)
	}
	c := h.Changes[0]
	return append(room, reference{stack: c.Stack, typ: h.Type, count: h.Balance, bytes: h.Bytes, born: c.Born, labels: c.Labels, history: h})
}

// A root is a leaked reference that others fold under.
type root struct {
	stack callstack.ID
	typ   string
	test  Test
	// counted is set for a count, whose line is chosen later.
	counted bool
	// parent is the stack that made the object with the pointer, which is the
	// root itself or something that it holds.
	parent callstack.ID
	// sharing is set if the pointer is not the parent's alone, and so may be no reference.
	sharing bool
}

func rootOf(ref *reference) *root {
	return &root{stack: ref.stack, typ: ref.typ, test: ref.test(), counted: ref.kind == resource.Count}
}

// via returns r for what the object that parent made points to.
func (r *root) via(parent callstack.ID) *root {
	copied := *r
	copied.parent = parent
	return &copied
}

// claim scores an increment as the one that the holder's pointer stands for,
// or returns -1 if it cannot be. It is sure of one that was made in the very
// call that made the parent. Other things being equal, the first reference
// belongs to whoever made the object.
func (r *root) claim(increment callstack.ID, first bool) (score int, sure bool) {
	parent := cmp.Or(r.parent, r.stack)
	shared := pairing.Closeness(increment.Frames(), parent.Frames())
	kin := !first && isKin(callersOf(increment), callersOf(parent))
	if r.sharing && !kin {
		return -1, false
	}
	if score = 4 * shared; !first {
		score++
	}
	if kin {
		score += 2
	}
	return score, kin && r.parent != 0 && shared >= 2*(len(parent.Frames())-1)
}

// apportion gives one of refs to each holder, the one that it has the best
// claim to, and calls f for each share. The rest come with a nil holder.
func apportion(refs []reference, holders []*root, f func(ref *reference, holder *root)) {
	for i := range refs {
		refs[i].holders = holders
	}
	for _, holder := range holders {
		best, bestScore := -1, -1
		for i := range refs {
			if refs[i].count == 0 {
				continue
			}
			score := 0
			if ref := &refs[i]; ref.kind == resource.Count {
				score, _ = holder.claim(ref.stack, ref.stack == ref.history.Changes[0].Stack)
			}
			if score > bestScore {
				best, bestScore = i, score
			}
		}
		if best < 0 {
			continue
		}
		share := refs[best]
		share.count = 1
		refs[best].count--
		refs[best].bytes = 0
		f(&share, holder)
	}
	for i := range refs {
		if refs[i].count > 0 {
			f(&refs[i], nil)
		}
	}
}

// dropOldest removes n references from the front of refs.
func dropOldest(refs []reference, n int64) []reference {
	for i := range refs {
		taken := min(n, refs[i].count)
		refs[i].count -= taken
		n -= taken
	}
	return slices.DeleteFunc(refs, func(r reference) bool { return r.count == 0 })
}

// eachLive calls f for every reference in the list that is not kept.
func eachLive(holders holders, f func(*reference, fate)) {
	reachable := func(ref *reference, holder *root) {
		if holder != nil {
			f(ref, fate{verdict: report.Indirect, holder: holder})
		} else {
			f(ref, fate{verdict: report.Held})
		}
	}
	room := make([]reference, 1)
	live.EachHandle(func(h *live.Handle) {
		room[0] = handleReference(h)
		apportion(room, holders[h.Address], reachable)
	})
	eachPair(f)
	live.EachCount(func(h *live.History, owned int64) {
		if end, isStale := h.Fate.(*loss); isStale {
			end.apportion(owed(room[:0], h, end.holders), func(ref *reference, end fate) {
				ref.count *= 1 + h.Twins
				f(ref, end)
			})
		} else if !mayBeListed(h) {
			apportion(dropOldest(owed(room[:0], h, holders[h.ID]), owned), holders[h.ID], reachable)
		}
	})
}
