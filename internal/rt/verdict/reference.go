package verdict

import (
	"cmp"
	"slices"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/live"
)

// A reference is one handle, or the unmatched increments that one call stack
// made to one count.
type reference struct {
	stack   callstack.ID
	typ     string
	count   int64
	bytes   int64
	born    int64
	labels  *goruntime.Labels
	history *live.History // nil for a handle
}

func handleReference(h *live.Handle) reference {
	return reference{stack: h.Stack, typ: h.Type, count: 1, bytes: h.Bytes, born: h.Born, labels: h.Labels}
}

func referencesOf(m *live.Member, holders []*root) []reference {
	if m.History != nil {
		return unmatched(m.History, holders)
	}
	return []reference{handleReference(&m.Handle)}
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
	return &root{stack: ref.stack, typ: ref.typ, test: ref.test(), counted: ref.history != nil}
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
	shared := closeness(increment.Frames(), parent.Frames())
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
	for _, holder := range holders {
		best, bestScore := -1, -1
		for i := range refs {
			if refs[i].count == 0 {
				continue
			}
			score := 0
			if h := refs[i].history; h != nil {
				score, _ = holder.claim(refs[i].stack, refs[i].stack == h.Changes[0].Stack)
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
func eachLive(holders holders, f func(ref *reference, holder *root)) {
	var ref reference
	live.EachHandle(func(h *live.Handle) {
		ref = handleReference(h)
		var holder *root
		if roots := holders[h.Address]; roots != nil {
			holder = roots[0]
		}
		f(&ref, holder)
	})
	live.EachCount(func(h *live.History, owned int64) {
		apportion(dropOldest(unmatched(h, holders[h.Address]), owned), holders[h.Address], f)
	})
}
