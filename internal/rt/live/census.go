package live

import (
	"cmp"
	"math/bits"
	"slices"
	"unsafe"
	"weak"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/resource"
)

// A Member is one resource in a census. The list normally keeps it alive. After
// Weaken only the program does, so a collection that frees it proves that the
// program can never give it up. Every member that is weakened must be restored
// or removed before the list is read again.
type Member struct {
	Kind resource.Kind
	Kept bool
	// These are a count's.
	moves bool
	shard uint8
	life  uint32

	// A handle has the first of these, and a count the others. A census of
	// millions of counts is the peak of the tracker's memory.
	handle *handleMember
	record *record
	pin    unsafe.Pointer
}

type handleMember struct {
	Handle
	contents any
	ref      *Ref
	token    weak.Pointer[Ref]
	page     *page
	index    uint32
}

// TakeCensus lists everything that is live, kept or not.
func TakeCensus() []Member {
	var size int
	eachPage(func(p *page) { size += bits.OnesCount64(p.used) }, func() {})
	for i := range countShards {
		countShards[i].read(func() { size += countShards[i].size })
	}
	members := make([]Member, 0, size+size/64)
	var names typeNames
	eachPage(func(p *page) {
		batch := make([]handleMember, 0, bits.OnesCount64(p.used))
		for i := range setBits(p.used) {
			e := &p.entries[i]
			batch = append(batch, handleMember{e.describe(&names), e.ref.object.contents, e.ref, e.weak, p, i})
			members = append(members, Member{Kind: resource.Handle, Kept: p.kept&(1<<i) != 0, handle: &batch[len(batch)-1]})
		}
	}, func() { members = slices.Grow(members, len(page{}.entries)) })
	handles := len(members)
	eachRecord(func(r *record) {
		if !r.is(stale) {
			members = append(members, Member{
				Kind: resource.Count, Kept: r.is(kept),
				shard: shardIndex(r.address), life: r.life, record: r, pin: r.counter, moves: r.moves(),
			})
		}
	}, func() {})
	// The runtime keeps a page's weak pointers in a sorted list. Made from the top down, each
	// goes in at its head; in the table's order, each would walk half of it, ten times as slowly.
	slices.SortFunc(members[handles:], func(a, b Member) int { return cmp.Compare(uintptr(b.pin), uintptr(a.pin)) })
	return members
}

// ID is that of the handle or the count.
func (m *Member) ID() uintptr {
	if m.Kind == resource.Handle {
		return m.handle.Address
	}
	return uintptr(unsafe.Pointer(m.record))
}

// Address returns that of the handle's token, or of the count. It is good until Unpin.
func (m *Member) Address() uintptr {
	if m.Kind == resource.Handle {
		return m.handle.Address
	}
	return uintptr(m.pin)
}

// Contents returns a pointer to the value, or to the object that holds the count, or nil if that is unknown.
func (m *Member) Contents() (contents any) {
	if m.Kind == resource.Handle {
		return m.handle.contents
	}
	m.withRecord(func(_ *countShard, r *record) { contents = r.class.object(m.pin) })
	return contents
}

// Unpin lets go of the contents, which until then keep the children alive.
func (m *Member) Unpin() {
	if m.pin = nil; m.Kind == resource.Handle {
		m.handle.contents = nil
	}
}

// Pin undoes Unpin for a member that has been restored. It returns false if that has been given up since.
func (m *Member) Pin() (live bool) {
	if h := m.handle; m.Kind == resource.Handle {
		h.withEntry(func(e *entry) {
			if live = e.ref != nil; live {
				h.contents = e.ref.object.contents
			}
		})
		return live
	}
	m.withRecord(func(_ *countShard, r *record) { m.pin, live = r.counter, r.counter != nil })
	return live
}

// Handle describes a member of that kind.
func (m *Member) Handle() *Handle { return &m.handle.Handle }

// History fills in h for a count, and returns it. One that has been given up has no changes.
func (m *Member) History(h *History) *History {
	*h = History{Changes: h.Changes[:0]}
	m.withRecord(func(_ *countShard, r *record) { r.describe(h) })
	return h
}

// First returns the stack and the time of the first reference. They are zero for a count that has been given up.
func (m *Member) First() (stack callstack.ID, born int64) {
	if m.Kind == resource.Handle {
		return m.handle.Stack, m.handle.Born
	}
	m.withRecord(func(_ *countShard, r *record) {
		if len(r.changes) > 0 {
			stack, born = r.changes[0].Stack, r.changes[0].Born
		}
	})
	return stack, born
}

// Weaken makes the list let go of m, unless it is kept.
func (m *Member) Weaken() {
	if m.Kind == resource.Handle {
		m.handle.weaken()
		return
	}
	// The collector knows nothing of a count in a global, mapped or C memory.
	if !goruntime.InHeap(m.pin) {
		return
	}
	var pointer weak.Pointer[byte]
	m.withRecord(func(s *countShard, r *record) {
		s.reconcile(r)
		pointer = r.weak
	})
	if pointer.Value() != (*byte)(m.pin) {
		pointer = weak.Make((*byte)(m.pin))
	}
	m.withRecord(func(_ *countShard, r *record) {
		if r.weak = pointer; !r.is(kept) {
			r.counter = nil
		}
	})
}

func (h *handleMember) weaken() {
	ref := h.ref
	if h.ref = nil; h.token == (weak.Pointer[Ref]{}) {
		h.token = weak.Make(ref)
	}
	h.page.shard.read(func() {
		if e := &h.page.entries[h.index]; e.ref == ref {
			if e.weak = h.token; h.page.kept&(1<<h.index) == 0 {
				e.ref = nil
			}
		}
	})
}

// Dead reports whether m has been collected without having been given up.
func (m *Member) Dead() (dead bool) {
	if m.Kind == resource.Handle {
		if m.handle.token.Value() == nil {
			m.handle.withEntry(func(*entry) { dead = true })
		}
		return dead
	}
	m.withRecord(func(_ *countShard, r *record) { dead = r.object() == nil })
	return dead
}

// Restore makes the list keep m alive again, and notes how many of its
// references belong to something kept. It returns false if m has been given
// up, or collected; it must then be removed if it is Dead.
func (m *Member) Restore(owned int64) (live bool) {
	if h := m.handle; m.Kind == resource.Handle {
		if ref := h.token.Value(); ref != nil {
			h.withEntry(func(e *entry) {
				e.ref, live = ref, true
				h.page.owned = h.page.owned&^(1<<h.index) | uint64(min(owned, 1))<<h.index
			})
		}
		return live
	}
	m.withRecord(func(_ *countShard, r *record) {
		if owned != r.extra().owned {
			r.more().owned = owned
		}
		r.counter = r.object()
		live = r.counter != nil
	})
	return live
}

// Remove takes a dead member out of the list. It returns false if m is a count
// that a finalizer has changed since. The count of an object that may have moved stays
// in the list, for the copy to claim; see SetFate.
func (m *Member) Remove() (removed bool) {
	if h := m.handle; m.Kind == resource.Handle {
		h.withEntry(func(*entry) {
			if h.page.free(h.index) {
				h.page.shard.rearrange(h.page)
			}
			removed = true
		})
		return removed
	}
	if !m.moves {
		return m.removeRecord()
	}
	if f := m.movingField(); f != nil {
		f.read(func() { removed = m.removeRecord() })
	}
	return removed
}

// movingField returns nil unless m is a count that moves, and has not been given up.
func (m *Member) movingField() (f *field) {
	if m.moves {
		m.withRecord(func(_ *countShard, r *record) { f = r.class.field })
	}
	return f
}

func (m *Member) removeRecord() (removed bool) {
	m.withRecord(func(s *countShard, r *record) {
		switch removed = r.counter == nil; {
		case !removed:
		case !r.moves():
			s.remove(r)
		case r.is(optional):
			s.retire(r)
		default:
			s.orphan(r)
			r.state |= stale
			r.class.field.stale++
		}
	})
	return removed
}

// withEntry calls f under the lock, if a weakened handle has not been put.
func (h *handleMember) withEntry(f func(*entry)) {
	h.page.shard.read(func() {
		if e := &h.page.entries[h.index]; e.weak == h.token {
			f(e)
		}
	})
}

// withRecord calls f under the lock, if the count has not reached zero.
func (m *Member) withRecord(f func(*countShard, *record)) {
	s := &countShards[m.shard]
	s.read(func() {
		if m.record.life == m.life && m.record.balance > 0 {
			f(s, m.record)
		}
	})
}
