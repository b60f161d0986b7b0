package probe

import (
	"unsafe"

	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/live"
)

// Counts are known by address, and a struct may be copied to another. Where
// the source shows both ends of the move, the history follows it. One history
// ends for each that starts, so a wrong match cannot invent a leak. The moves
// that nobody sees are made up for in stray.go.

// Leaving says that the struct is about to be copied, and may not be used again.
func Leaving[P ~*T, T any](object P, kind *Kind, path ...int) P {
	if c, ok := kind.countIn((*T)(object), path); ok {
		kind.swapLeaving(c.address)
	}
	return object
}

// Arrived says that the struct is a copy, maybe of the one that has just left.
func Arrived[P ~*T, T any](object P, kind *Kind, path ...int) P {
	if c, ok := kind.countIn((*T)(object), path); ok {
		c.arrived()
	}
	return object
}

//go:noinline
func (c count) arrived() {
	from := c.kind.swapLeaving(nil)
	if from != nil && goruntime.InHeap(from) && c.format().Read(from) == c.format().Read(c.address) && live.CountEnd(from) {
		c.start(c.references())
	}
}

//go:norace
func (k *Kind) swapLeaving(address unsafe.Pointer) unsafe.Pointer {
	goruntime.HideSync()
	old := k.leaving.Swap((*byte)(address))
	goruntime.ShowSync()
	return unsafe.Pointer(old)
}
