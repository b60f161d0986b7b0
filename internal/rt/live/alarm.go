package live

import (
	"sync/atomic"

	"github.com/refleak/refleak/internal/rt/goruntime"
)

var alarm atomic.Pointer[func()]

// OnNextChange runs f once, on a goroutine of its own, when a reference is next
// taken or given up outside a synctest bubble. It replaces an earlier f.
func OnNextChange(f func()) { alarm.Store(&f) }

//go:norace
func changing() {
	if alarm.Load() != nil {
		ring()
	}
}

//go:norace
func ring() {
	if goruntime.InBubble() {
		return // the goroutine would be in it too
	}
	if f := alarm.Swap(nil); f != nil {
		go (*f)()
	}
}

var onFirstUse atomic.Pointer[func()]

// OnFirstUse runs f once, when the first reference is taken, or at once if one has been.
// It runs inside a hook, so it must be go:norace.
func OnFirstUse(f func()) {
	if onFirstUse.Store(&f); Taken() > 0 {
		firstUse()
	}
}

//go:norace
func firstUse() {
	if onFirstUse.Load() != nil {
		if f := onFirstUse.Swap(nil); f != nil {
			(*f)()
		}
	}
}
