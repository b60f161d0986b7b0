//go:build refleak_handoff

package goruntime

import "unsafe"

// The linker allows these names only with -checklinkname=0, which refleak run
// and refleak test pass. Their end-to-end tests are the tests of this file.

type exitHook struct {
	run          func()
	runOnFailure bool
}

//go:linkname addExitHook internal/runtime/exithook.Add
func addExitHook(exitHook)

// AtExit runs f when main returns or os.Exit is called, and tells it whether the status is zero.
func AtExit(f func(succeeded bool)) {
	var succeeded bool
	addExitHook(exitHook{func() { f(succeeded) }, true})
	addExitHook(exitHook{func() { succeeded = true }, false}) // the last one runs first
}

//go:linkname overrideWrite runtime.overrideWrite
var overrideWrite func(fd uintptr, p unsafe.Pointer, n int32) int32

//go:linkname rawWrite runtime.write1
//go:noescape
func rawWrite(fd uintptr, p unsafe.Pointer, n int32) int32

// panicking is above zero once the runtime has stopped the program, to print why it is dying.
//
//go:linkname panicking runtime.panicking
var panicking uint32

var (
	onCrash   func()
	nextWrite func(fd uintptr, p unsafe.Pointer, n int32) int32
)

// AtCrash runs f when a panic, a fault or a fatal error is ending the program,
// just before the runtime prints it. No hook is meant for that, but the runtime
// lets its writes be redirected.
//
// The other goroutines are stopped wherever they were, and f has only a small
// system stack. It must not lock, allocate or store a pointer, and must be go:norace.
//
//go:norace
func AtCrash(f func()) {
	if onCrash == nil {
		nextWrite, overrideWrite = overrideWrite, write
	}
	onCrash = f
}

//go:linkname rawExit runtime.exit
func rawExit(status int32)

// SucceedInACrash has a crash from now on end the program in silence, with status zero. It takes the place of AtCrash's function.
func SucceedInACrash() { AtCrash(succeed) }

//go:norace
func succeed() { rawExit(0) }

// write may be called from a signal handler, or with no goroutine at all.
//
//go:nosplit
//go:norace
func write(fd uintptr, p unsafe.Pointer, n int32) int32 {
	const stderr = 2
	if fd == stderr && panicking > 0 && !crashed {
		crashed = true
		onCrash()
	}
	if nextWrite != nil {
		return nextWrite(fd, p, n)
	}
	return rawWrite(fd, p, n)
}

var crashed bool

// Write writes to a file from where package os cannot be used: in a crash, or inside a hook.
//
//go:norace
func Write(fd uintptr, text string) {
	for len(text) > 0 {
		n := rawWrite(fd, unsafe.Pointer(unsafe.StringData(text)), int32(len(text)))
		if n <= 0 {
			return
		}
		text = text[n:]
	}
}
