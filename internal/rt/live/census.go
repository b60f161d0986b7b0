package live

import (
	"unsafe"
	"weak"

	"github.com/refleak/refleak/internal/rt/goruntime"
)

// A Member is one handle or one count in a census. The list normally keeps it
// alive. After Weaken only the program does, so a collection that frees it
// proves that the program can never give it up. Every member that is weakened
// must be restored or removed before the list is read again.
type Member struct {
	// Contents points to the value, or to the object that holds the count; it
	// is nil if that is unknown. It keeps the children alive until cleared.
	Contents any
	Kept     bool
	// Handle describes a handle, and History a count; History is nil for a handle.
	Handle  Handle
	History *History

	ref   *Ref
	token weak.Pointer[Ref]
	page  *page
	index uint32

	life    uint32
	record  *record
	counter unsafe.Pointer
}

// Address returns that of the handle's token, or of the count.
func (m *Member) Address() uintptr {
	if m.History != nil {
		return m.History.Address
	}
	return m.Handle.Address
}

// TakeCensus lists everything that is live, kept or not.
func TakeCensus() []Member {
	members := make([]Member, 0, Len())
	var names typeNames
	var batch []Member
	flush := func() { members, batch = append(members, batch...), batch[:0] }
	eachPage(func(p *page) {
		for i := range setBits(p.used) {
			e := &p.entries[i]
			batch = append(batch, Member{
				Contents: e.ref.object.contents, Kept: p.kept&(1<<i) != 0,
				Handle: e.describe(&names), ref: e.ref, token: e.weak, page: p, index: i,
			})
		}
	}, flush)
	eachRecord(func(r *record) {
		m := Member{Kept: r.kept, History: r.history(), life: r.life, record: r, counter: r.counter}
		m.Contents = ownerOf(r.counter, r.owner, r.ownerOffset)
		batch = append(batch, m)
	}, flush)
	return members
}

// Weaken makes the list let go of m, unless it is kept.
func (m *Member) Weaken() {
	ref, counter := m.ref, m.counter
	m.ref, m.counter = nil, nil
	if m.record == nil {
		if m.token == (weak.Pointer[Ref]{}) {
			m.token = weak.Make(ref)
		}
		m.page.shard.read(func() {
			if e := &m.page.entries[m.index]; e.ref == ref {
				if e.weak = m.token; m.page.kept&(1<<m.index) == 0 {
					e.ref = nil
				}
			}
		})
		return
	}
	// The collector knows nothing of a count in a global, mapped or C memory.
	if !goruntime.InHeap(counter) {
		return
	}
	pointer := m.record.weakTo(counter)
	m.withRecord(func(_ *countShard, r *record) {
		if r.weak = pointer; !r.kept {
			r.counter = nil
		}
	})
}

func (r *record) weakTo(counter unsafe.Pointer) (pointer weak.Pointer[byte]) {
	shardOf(r.address).read(func() { pointer = r.weak })
	if pointer.Value() != (*byte)(counter) {
		pointer = weak.Make((*byte)(counter))
	}
	return pointer
}

// Dead reports whether m has been collected without having been given up.
func (m *Member) Dead() (dead bool) {
	if m.record == nil {
		if m.token.Value() == nil {
			m.withEntry(func(*entry) { dead = true })
		}
		return dead
	}
	var pointer weak.Pointer[byte]
	m.withRecord(func(_ *countShard, r *record) {
		pointer, dead = r.weak, r.counter == nil
		if r.orphaned {
			// Whatever is at its address now, it is not this count.
			pointer = weak.Pointer[byte]{}
		}
	})
	return dead && pointer.Value() == nil
}

// Restore makes the list keep m alive again, and notes how many of its
// references belong to something kept. It returns false if m has been given
// up, or collected; it must then be removed if it is Dead.
func (m *Member) Restore(owned int64) (live bool) {
	if m.record == nil {
		if ref := m.token.Value(); ref != nil {
			m.withEntry(func(e *entry) {
				e.ref, live = ref, true
				m.page.owned = m.page.owned&^(1<<m.index) | uint64(min(owned, 1))<<m.index
			})
		}
		return live
	}
	var pointer weak.Pointer[byte]
	m.withRecord(func(_ *countShard, r *record) { pointer = r.weak })
	counter := unsafe.Pointer(pointer.Value())
	m.withRecord(func(_ *countShard, r *record) {
		if r.counter == nil && !r.orphaned {
			r.counter = counter
		}
		r.owned, live, m.History = owned, r.counter != nil, r.history()
	})
	return live
}

// Remove takes a dead member out of the list. It returns false if m is a count
// that a finalizer has brought to zero since.
func (m *Member) Remove() (removed bool) {
	if m.record == nil {
		m.withEntry(func(*entry) {
			if m.page.free(m.index) {
				m.page.shard.rearrange(m.page)
			}
			removed = true
		})
		return removed
	}
	m.withRecord(func(s *countShard, r *record) {
		if removed = r.counter == nil; removed {
			m.History = r.history()
			s.remove(r)
		}
	})
	return removed
}

// withEntry calls f under the lock, if a weakened handle has not been put.
func (m *Member) withEntry(f func(*entry)) {
	m.page.shard.read(func() {
		if e := &m.page.entries[m.index]; e.weak == m.token {
			f(e)
		}
	})
}

// withRecord calls f under the lock, if the count has not reached zero.
func (m *Member) withRecord(f func(*countShard, *record)) {
	s := shardOf(m.record.address)
	s.read(func() {
		if m.record.life == m.life && m.record.balance > 0 {
			f(s, m.record)
		}
	})
}
