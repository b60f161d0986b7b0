package probe

import (
	"sync/atomic"
	"unsafe"
)

// An AtomicCounter stands in for an atomic integer of sync/atomic, or of a library like it.
type AtomicCounter[N Integer] struct{ count }

// Atomic returns the counter at address, whose memory is one N of 32 or 64 bits.
func Atomic[N Integer, C any](owner any, address *C) AtomicCounter[N] {
	return AtomicCounter[N]{countAt(owner, (*N)(unsafe.Pointer(address)))}
}

// ZeroIsOne says that the value zero stands for one reference.
func (c AtomicCounter[N]) ZeroIsOne() AtomicCounter[N] {
	c.format.ZeroIsOne = true
	return c
}

func (c AtomicCounter[N]) Add(n N) (now N) {
	step := c.format.Step(uint64(n))
	c.lowering(step)
	if unsafe.Sizeof(n) == 4 {
		now = N(atomic.AddUint32((*uint32)(c.address), uint32(n)))
	} else {
		now = N(atomic.AddUint64((*uint64)(c.address), uint64(n)))
	}
	c.changed(step, uint64(now))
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
		step := c.format.Step(uint64(n - old))
		c.lowering(step)
		c.changed(step, uint64(n))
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
