package probe

import (
	"sync/atomic"
	"unsafe"
)

// An AtomicCounter stands in for an atomic integer of sync/atomic, or of a library like it.
type AtomicCounter[N Integer] struct{ count }

// Atomic returns the counter at address, whose memory is one N of 32 or 64 bits.
func Atomic[N Integer, C any](kind *Kind, owner any, address *C) AtomicCounter[N] {
	return AtomicCounter[N]{countAt(kind, owner, (*N)(unsafe.Pointer(address)))}
}

// Marking says that the change is to a flag or a sentinel, and not to references.
func (c AtomicCounter[N]) Marking() AtomicCounter[N] {
	c.mode = marking
	return c
}

// Within says that the change is made by the call that r stands for.
func (c AtomicCounter[N]) Within(r Release) AtomicCounter[N] {
	c.count = c.within(r)
	return c
}

func (c AtomicCounter[N]) Add(n N) (now N) {
	step := c.format().Step(uint64(n))
	known := c.lowering(step)
	if unsafe.Sizeof(n) == 4 {
		now = N(atomic.AddUint32((*uint32)(c.address), uint32(n)))
	} else {
		now = N(atomic.AddUint64((*uint64)(c.address), uint64(n)))
	}
	c.changed(step, uint64(now), known)
	return now
}

func (c AtomicCounter[N]) Swap(n N) (old N) {
	if unsafe.Sizeof(n) == 4 {
		old = N(atomic.SwapUint32((*uint32)(c.address), uint32(n)))
	} else {
		old = N(atomic.SwapUint64((*uint64)(c.address), uint64(n)))
	}
	c.stored(uint64(old), uint64(n))
	return old
}

func (c AtomicCounter[N]) CompareAndSwap(old, n N) (swapped bool) {
	if unsafe.Sizeof(n) == 4 {
		swapped = atomic.CompareAndSwapUint32((*uint32)(c.address), uint32(old), uint32(n))
	} else {
		swapped = atomic.CompareAndSwapUint64((*uint64)(c.address), uint64(old), uint64(n))
	}
	if swapped {
		step := c.format().Step(uint64(n - old))
		c.changed(step, uint64(n), c.lowering(step))
	}
	return swapped
}

func (c AtomicCounter[N]) Store(n N)         { c.Swap(n) }
func (c AtomicCounter[N]) Sub(n N) N         { return c.Add(-n) }
func (c AtomicCounter[N]) Inc() N            { return c.Add(1) }
func (c AtomicCounter[N]) Dec() N            { return c.Sub(1) }
func (c AtomicCounter[N]) CAS(old, n N) bool { return c.CompareAndSwap(old, n) }
func (c AtomicCounter[N]) RacyAdd(n N) N     { return c.Add(n) }
func (c AtomicCounter[N]) RacyStore(n N)     { c.Store(n) }
