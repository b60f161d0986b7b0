// Package probe is what instrumented code calls. It performs each change to a
// hand-written count exactly as the original code would, and tells the live
// list about it. Package instrument writes the calls.
package probe

import (
	"sync/atomic"
	"unsafe"

	"github.com/refleak/refleak/internal/live"
)

// Integer is any type that a count may have.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// A count is the address of a number, with what it takes to read it as references.
type count struct {
	address unsafe.Pointer
	owner   any
	format  live.Format
}

// maxStep is the largest change that is taken for references. Some counts keep
// flags in their upper bits.
const maxStep = 1 << 20

var paused atomic.Int32

// lowering is called before the count changes by a step that may be negative.
// Afterwards the object might already belong to somebody else.
//
//go:noinline
func (c count) lowering(step int64) {
	switch {
	case step >= 0:
	case step < -maxStep || paused.Load() > 0:
		live.CountEnd(c.address)
	default:
		live.CountDrop(c.address, -step)
	}
}

// changed is called once the count has changed by step, to the raw value now.
//
//go:noinline
func (c count) changed(step int64, raw uint64) {
	now := c.format.References(raw)
	switch before := now - step; {
	case step == 0:
	case before == 0 && step == -1:
		overreleased(c)
	case now <= 0 || step > maxStep || paused.Load() > 0:
		live.CountEnd(c.address)
	case step < 0:
	case before <= 0:
		c.start(now)
	default:
		live.CountRaise(c.address, step)
	}
}

// stored is called once the raw value old has been replaced. A step of one is
// a reference taken or given up; anything else sets the count up afresh.
//
//go:noinline
func (c count) stored(old, raw uint64) {
	before, now := c.format.References(old), c.format.References(raw)
	if step := now - before; before > 0 && (step == 1 || step == -1) {
		c.lowering(step)
		c.changed(step, raw)
		return
	}
	c.start(now)
}

func (c count) start(references int64) {
	live.CountEnd(c.address)
	if references > 0 && references <= maxStep && paused.Load() == 0 {
		live.CountStart(c.address, c.owner, c.format, references)
	}
}

func countAt[N Integer](owner any, address *N) count {
	return count{unsafe.Pointer(address), owner, live.Format{Size: uint8(unsafe.Sizeof(*address))}}
}

// Unobserved wraps testing.AllocsPerRun, so that it counts none of the
// tracker's allocations. Objects that are touched meanwhile go untracked.
func Unobserved(measure func(runs int, f func()) float64) func(int, func()) float64 {
	return func(runs int, f func()) float64 {
		paused.Add(1)
		defer paused.Add(-1)
		return measure(runs, f)
	}
}
