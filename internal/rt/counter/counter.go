// Package counter is the one-word reference count behind refcnt and sharedptr,
// with the guards that every build has.
package counter

import (
	"math"
	"sync/atomic"
)

// A Fault is a misuse of a count, and the value of the panic that it causes.
type Fault string

func (f Fault) Error() string { return string(f) }

// The faults that a count guards against.
const (
	Underflow Fault = "refleak: count below zero: a reference was given up that was not held"
	Revival   Fault = "refleak: revival of a dead count: a reference was taken after the last one was given up"
	Overflow  Fault = "refleak: count overflow: too many references"
	StillLive Fault = "refleak: Init of a live count"
	Negative  Fault = "refleak: Add of a negative number of references"
)

// A Word is a count. An operation that panics leaves it as it was, so a
// program that recovers cannot destroy an object twice.
type Word struct{ n atomic.Uintptr }

const minusOne = ^uintptr(0)

// Start takes the first reference of a count that no other goroutine can see yet.
func (w *Word) Start() { w.n.Store(1) }

// Init takes the first reference, and reports whether the count was zero.
func (w *Word) Init() bool { return w.n.CompareAndSwap(0, 1) }

// Inc adds a reference.
func (w *Word) Inc() {
	if n := int(w.n.Add(1)); n <= 1 {
		w.n.Add(minusOne)
		if n < math.MinInt/2 {
			panic(Overflow)
		}
		panic(Revival)
	}
}

// TryAdd adds n references, unless the count is zero.
func (w *Word) TryAdd(n int) bool {
	if n < 0 {
		panic(Negative)
	}
	for {
		old := w.Load()
		if old <= 0 {
			return false
		}
		if n > math.MaxInt-old {
			panic(Overflow)
		}
		if w.n.CompareAndSwap(uintptr(old), uintptr(old+n)) {
			return true
		}
	}
}

// Dec gives up a reference, and reports whether it was the last.
func (w *Word) Dec() bool {
	n := int(w.n.Add(minusOne))
	if n < 0 {
		w.n.Add(1)
		panic(Underflow)
	}
	return n == 0
}

// DecUnlessLast gives up a reference if another would remain.
func (w *Word) DecUnlessLast() bool {
	for {
		old := w.Load()
		if old <= 1 {
			return false
		}
		if w.n.CompareAndSwap(uintptr(old), uintptr(old-1)) {
			return true
		}
	}
}

// Load returns the number of references.
func (w *Word) Load() int { return int(w.n.Load()) }
