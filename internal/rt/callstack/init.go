package callstack

import (
	"runtime"
	"sync/atomic"
)

// What a package's init makes is a fixture, however deep the call. So a stack that is cut short keeps that frame.

var initialized atomic.Bool

// Initialized says that the last init has run. Only the private copy is told.
func Initialized() { initialized.Store(true) }

// runningInit returns the address in the package's init that the goroutine will return to, or zero.
//
//go:norace
func runningInit() uintptr {
	if initialized.Load() || !IsPrivate() {
		return 0
	}
	pcs := make([]uintptr, 512)
	n := runtime.Callers(0, pcs)
	for ; n == len(pcs); n = runtime.Callers(0, pcs) {
		pcs = make([]uintptr, 4*n)
	}
	const nearest = 5 // frames of the runtime lie below an init
	for i := max(1, n-nearest); i < n; i++ {
		if f := runtime.FuncForPC(pcs[i] - 1); f != nil && f.Name() == "runtime.doInit1" {
			return pcs[i-1]
		}
	}
	return 0
}
