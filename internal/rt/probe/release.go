package probe

import (
	"unsafe"

	"github.com/refleak/refleak/internal/rt/live"
)

// A Release is one call of a method that may give a reference up without lowering the count.
type Release struct{ recorded unsafe.Pointer }

// Releasing records the release as such a method begins. Many leave the count
// at one when they free the object:
//
//	if atomic.LoadInt32(&b.refs) == 1 || atomic.AddInt32(&b.refs, -1) == 0 {
func Releasing[P ~*T, T any](object P, kind *Kind, path ...int) Release {
	c, ok := kind.countIn((*T)(object), path)
	switch {
	case !ok:
		return Release{}
	case c.lowering(-1):
	case c.references() == 1:
		c.ended(false)
	default:
		return Release{}
	}
	return Release{c.address}
}

// ReleasingLast is for a method that may leave the release to another. It
// returns a function to defer, which records the last release if that one has not.
func ReleasingLast[P ~*T, T any](object P, kind *Kind, path ...int) func() {
	if c, ok := kind.countIn((*T)(object), path); ok && paused.Load() == 0 && c.references() == 1 {
		return func() { live.CountDrop(c.address, 1) }
	}
	return func() {}
}

func (c count) within(r Release) count {
	if r.recorded == c.address && c.mode != marking {
		c.mode = recorded
	}
	return c
}

// Kept records that one reference to the object is no longer owed. The caller's
// package may not know where in the object the count is.
func Kept[P ~*T, T any](object P) P {
	kept(unsafe.Pointer(object), unsafe.Sizeof(*object))
	return object
}

//go:noinline
func kept(object unsafe.Pointer, size uintptr) {
	for offset := uintptr(0); object != nil && offset < size; offset++ {
		if live.CountDrop(unsafe.Add(object, offset), 1) {
			return
		}
	}
}
