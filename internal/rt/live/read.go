package live

import (
	"iter"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
)

// A Handle describes one live sharedptr reference.
type Handle struct {
	// Address is that of the handle's token, and identifies it while it is live.
	Address uintptr
	Stack   callstack.ID
	Type    string
	Bytes   int64
	Labels  *goruntime.Labels
	Born    int64
}

// EachHandle calls f for every handle that is neither kept nor owned by
// something kept. No lock is held during the call. It must not overlap a census.
func EachHandle(f func(*Handle)) {
	var names typeNames
	batch := make([]Handle, 0, len(page{}.entries))
	eachPage(func(p *page) {
		for i := range setBits(p.reported()) {
			batch = append(batch, p.entries[i].describe(&names))
		}
	}, func() {
		for i := range batch {
			f(&batch[i])
		}
		batch = batch[:0]
	})
}

// EachCount calls f for every count that is not kept, with the number of its references that
// belong to something kept. No lock is held during the call, and h is good only until it returns.
func EachCount(f func(h *History, owned int64)) {
	type count struct {
		History
		owned int64
	}
	var batch []count
	eachRecord(func(r *record) {
		if r.reported() > 0 {
			batch = slices.Grow(batch, 1)[:len(batch)+1]
			c := &batch[len(batch)-1]
			r.describe(&c.History)
			c.owned = r.extra().owned
		}
	}, func() {
		for i := range batch {
			f(&batch[i].History, batch[i].owned)
		}
		batch = batch[:0]
	})
}

// HoldsObjects reports, quickly, whether the list keeps any counted object from the collector.
func HoldsObjects() (holds bool) {
	for i := 0; i < len(countShards) && !holds; i++ {
		s := &countShards[i]
		s.read(func() {
			for _, r := range s.buckets {
				for ; r != nil && !holds; r = r.next {
					holds = r.counter != nil
				}
			}
		})
	}
	return holds
}

// Len returns the number of references that EachHandle and EachCount would give.
func Len() int64 {
	var n int64
	eachPage(func(p *page) { n += int64(bits.OnesCount64(p.reported())) }, func() {})
	eachRecord(func(r *record) { n += r.reported() }, func() {})
	return n
}

// Taken returns the number of references recorded since the start.
//
//go:norace
func Taken() int64 {
	var n int64
	goruntime.HideSync()
	for i := range handleShards {
		s := &handleShards[i]
		s.enter()
		n += s.taken
		s.leave()
	}
	for i := range countShards {
		s := &countShards[i]
		s.enter()
		n += s.taken
		s.leave()
	}
	goruntime.ShowSync()
	return n
}

//go:norace
func (p *page) reported() uint64 { return p.used &^ (p.kept | p.owned) }

//go:norace
func (r *record) reported() int64 {
	if r.is(kept) {
		return 0
	}
	return max(0, r.owed()-r.extra().owned) * (1 + r.twins())
}

func (e *entry) describe(names *typeNames) Handle {
	o := e.ref.object
	return Handle{
		Address: uintptr(unsafe.Pointer(e.ref)), Stack: e.ref.taken, Type: names.of(o), Bytes: max(0, o.bytes),
		Labels: e.labels, Born: e.born,
	}
}

func setBits(mask uint64) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for ; mask != 0 && yield(uint32(bits.TrailingZeros64(mask))); mask &= mask - 1 {
		}
	}
}
