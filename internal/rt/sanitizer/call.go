package sanitizer

import (
	"sync/atomic"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/callstack"
)

// A cCall is the refleak_call of cgo.c in package sanitize. C fills in the fields from freed on.
type cCall struct {
	function          unsafe.Pointer
	argument          uintptr
	freed             *span
	count             uintptr
	dispose, freeList *byte
}

var (
	disposeInC atomic.Pointer[byte]
	// A library's scratch memory comes here too, and must not push out what Go code has freed.
	freedByC = newQueue("C memory", func(s span) { callC(unsafe.Pointer(disposeInC.Load()), s.start) })
)

// WatchCall stands in for runtime.cgocall, and holds back what C code frees meanwhile, as in rocksdb_free(p).
// The argument is an address on the caller's stack, which must not move before the call.
//
//go:linkname WatchCall
//go:nosplit
func WatchCall(through *byte, function unsafe.Pointer, argument uintptr) (errno int32) {
	call := cCall{function: function, argument: argument}
	if errno = callC(unsafe.Pointer(through), unsafe.Pointer(&call)); call.freed != nil {
		holdFreed(unsafe.Slice(call.freed, call.count), call.dispose)
		callC(unsafe.Pointer(call.freeList), unsafe.Pointer(call.freed))
	}
	return errno
}

//go:noinline
func holdFreed(freed []span, dispose *byte) {
	disposeInC.Store(dispose)
	var released callstack.ID
	if running.Load() {
		released = callstack.Current()
	}
	for _, s := range freed {
		if revive(s); released == 0 || int64(s.size) > budget {
			callC(unsafe.Pointer(dispose), s.start)
		} else {
			freedByC.add(&hold{cost: int64(s.size), released: released, acquired: takeAcquisition(s.start)}, []span{s})
		}
	}
}
