package probe

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/resource"
)

// around calls a method that changes the count, and sees from its memory what that has done. The
// method may do anything, such as release a parent at zero, so it must not run under the list's lock.
//
//go:linkname around
//go:noinline
func around(f *resource.Field, op resource.Op, owner any, count unsafe.Pointer, method func()) {
	if count == nil {
		method()
		return
	}
	count = unsafe.Add(count, f.Offset)
	goruntime.Touch(count)
	if turn := takeTurn(uintptr(count)); turn != nil {
		defer endTurn(turn)
	}
	before, stack := goruntime.Peek(count, f.Size), goruntime.CurrentStack(goruntime.UpTo(callstack.Depth()))
	defer func() { // it may panic at a release too many
		var guard live.Guard
		if after := goruntime.Peek(count, f.Size); guard.Lock(f, owner, count, stack) {
			guard.Changed(op, before, after)
		}
	}()
	method()
}

// turns has, by a hash, the address of the count whose method is running. Calls on one count take turns,
// so that each is recorded as it was. A call that gets none may be recorded wrongly, until the next one fits the record to the count.
var turns [1021]atomic.Uintptr

// takeTurn returns nil if another count has the place, or if the wait is so long that the method may have called back.
//
//go:norace
func takeTurn(address uintptr) (turn *atomic.Uintptr) {
	const patience = 100e6 // nanoseconds
	goruntime.HideSync()
	turn = &turns[address%uintptr(len(turns))]
	for since := int64(0); turn != nil && !turn.CompareAndSwap(0, address); runtime.Gosched() {
		holder, now := turn.Load(), goruntime.Nanotime()
		if since == 0 {
			since = now
		}
		if holder != 0 && holder != address || now-since > patience {
			turn = nil
		}
	}
	goruntime.ShowSync()
	return turn
}

//go:norace
func endTurn(turn *atomic.Uintptr) {
	goruntime.HideSync()
	turn.Store(0)
	goruntime.ShowSync()
}
