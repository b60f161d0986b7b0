//go:build refleak_handoff

package goruntime

import (
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	_ "unsafe" // for linkname
)

// The linker allows these names only with -checklinkname=0, which refleak run
// and refleak test pass. Their end-to-end tests are the tests of this file.

type exitHook struct {
	run          func()
	runOnFailure bool
}

//go:linkname addExitHook internal/runtime/exithook.Add
func addExitHook(exitHook)

// AtExit runs f when main returns or os.Exit is called, but not after a crash.
func AtExit(f func()) { addExitHook(exitHook{f, true}) }

// signalLoop is what package signal starts on the first call of Notify.
//
//go:linkname signalLoop os/signal.watchSignalLoop
var signalLoop func()

//go:linkname receiveSignal os/signal.signal_recv
func receiveSignal() uint32

//go:linkname deliverSignal os/signal.process
func deliverSignal(os.Signal)

//go:linkname signalHandlers os/signal.handlers
var signalHandlers struct {
	sync.Mutex
	channels map[chan<- os.Signal]*[3]uint32 // a bit for each signal
	_        [65]int64
	_        []int
}

// InterceptSignals calls f for each of the signals that arrives, before the
// program hears of it, and tells it whether the program has asked to. With
// signal.Notify alone there is no telling: a program may stop listening the
// moment that it has heard. It must come before any call of Notify.
func InterceptSignals(signals []syscall.Signal, f func(sig syscall.Signal, handled bool)) {
	ours := make(chan os.Signal, 1)
	signalLoop = func() {
		for {
			sig := syscall.Signal(receiveSignal())
			if slices.Contains(signals, sig) {
				f(sig, hasListener(sig, ours))
			}
			deliverSignal(sig)
		}
	}
	for _, sig := range signals {
		if !signal.Ignored(sig) {
			signal.Notify(ours, sig)
		}
	}
}

func hasListener(sig syscall.Signal, except chan<- os.Signal) bool {
	signalHandlers.Lock()
	defer signalHandlers.Unlock()
	for c, wanted := range signalHandlers.channels {
		if c != except && wanted[sig/32]>>(sig%32)&1 != 0 {
			return true
		}
	}
	return false
}
