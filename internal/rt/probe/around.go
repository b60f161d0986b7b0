package probe

import (
	"runtime"
	"strings"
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
	if turn := live.TakeTurn(uintptr(count), isNested); turn != nil {
		defer turn.End()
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

// isNested reports whether the caller's call of around comes from within another.
//
//go:norace
func isNested() bool {
	var pcs [64]uintptr
	var calls int
	for _, pc := range pcs[:runtime.Callers(0, pcs[:])] {
		if f := runtime.FuncForPC(pc - 1); f != nil && strings.HasSuffix(f.Name(), "/probe.around") {
			calls++
		}
	}
	return calls > 1
}
