// Package probe is what instrumented code calls. It performs each change to a
// hand-written count exactly as the original code would, and tells the live
// list about it. Package instrument writes the calls.
package probe

import (
	"sync/atomic"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/live"
)

// Integer is any type that a count may have.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// A count is the address of a number, with what it takes to read it as references.
type count struct {
	address unsafe.Pointer
	owner   any
	kind    *Kind
	size    uint8
	mode    mode
}

// A mode says what is unusual about one change.
type mode uint8

const (
	marking  mode = 1 + iota // it sets or clears a flag, or stores a sentinel
	recorded                 // Releasing has recorded it already
)

func countAt[N Integer](kind *Kind, owner any, address *N) count {
	return count{address: unsafe.Pointer(address), owner: owner, kind: kind, size: uint8(unsafe.Sizeof(*address))}
}

func (c count) format() live.Format {
	return live.Format{Size: c.size, ZeroIsOne: c.kind.ZeroIsOne, Kind: c.kind}
}

func (c count) references() int64 { return c.format().References(c.format().Read(c.address)) }

// maxStep is the largest change that is taken for references. Some counts keep
// flags in their upper bits.
const maxStep = 1 << 20

// paused is above zero while a test counts its allocations.
var paused atomic.Int32

// ignores reports whether a change by step ends the tracking of the count.
func (c count) ignores(step int64) bool {
	return c.mode == marking || step > maxStep || step < -maxStep || paused.Load() > 0
}

// lowering is called before the count changes by a step that may be negative.
// Afterwards the object might already belong to somebody else. It reports
// whether the object is accounted for.
//
//go:noinline
func (c count) lowering(step int64) (known bool) {
	switch {
	case step >= 0:
		return false
	case c.ignores(step):
		return c.dismiss()
	}
	return c.mode == recorded || live.CountDrop(c.address, -step)
}

// changed is called once the count has changed by step, to the raw value now.
//
//go:noinline
func (c count) changed(step int64, raw uint64, known bool) {
	now := c.format().References(raw)
	switch before := now - step; {
	case step == 0:
	case before == 0 && step == -1:
		if !c.kind.FirstIsOptional {
			overreleased(c)
		}
	case now <= 0 && before > 0:
		c.ended(live.CountEnd(c.address) || known)
	case now <= 0:
		live.CountEnd(c.address)
	case before <= 0 && step > 0 && step <= maxStep:
		c.start(now)
	case c.ignores(step):
		c.dismiss()
	case step < 0:
	default:
		live.CountRaise(c.address, step)
	}
}

// stored is called once the raw value old has been replaced. A step of one is
// a reference taken or given up; anything else sets the count up afresh.
//
//go:noinline
func (c count) stored(old, raw uint64) {
	before, now := c.format().References(old), c.format().References(raw)
	switch step := now - before; {
	case before == 1 && now == 0 && c.kind.ReleasesEarly:
		// It may be wiping an object whose end is recorded, and which is no stray.
		c.lowering(step)
		c.changed(step, raw, true)
	case before > 0 && (step == 1 || step == -1):
		c.changed(step, raw, c.lowering(step))
	case before > 0 && now <= 0:
		c.changed(step, raw, false)
	default:
		c.start(now)
	}
}

func (c count) start(references int64) {
	live.CountEnd(c.address)
	c.setDismissed(references > 0 && paused.Load() > 0)
	if references <= 0 || c.ignores(references) {
		return
	}
	if c.owner == nil {
		c.owner = c.kind.Type
	}
	live.CountStart(c.address, c.owner, c.format(), references)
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
