//go:build refleak_handoff

package goruntime

import (
	"math"
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	_ "unsafe" // for linkname
)

// Like those of exit.go, these names need -checklinkname=0.

// signalLoop is what package signal starts on the first call of Notify.
//
//go:linkname signalLoop os/signal.watchSignalLoop
var signalLoop func()

//go:linkname signalLoopOnce os/signal.watchSignalLoopOnce
var signalLoopOnce sync.Once

//go:linkname sendSignal runtime.sigsend
func sendSignal(uint32) bool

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

// nextTimer returns when the program's first timer is due, or math.MaxInt64.
//
//go:linkname nextTimer runtime.timeSleepUntil
func nextTimer() int64

// InterceptSignals calls f for each of the signals that arrives, before the
// program hears of it, and tells it whether the program has asked to. With
// signal.Notify alone there is no telling: a program may stop listening the
// moment that it has heard. It must come before any call of Notify.
func InterceptSignals(signals []syscall.Signal, f func(sig syscall.Signal, handled bool)) {
	in := &interceptor{hook: f, ours: make(chan os.Signal, 1), plainLoop: signalLoop, started: time.Now()}
	for _, sig := range signals {
		if !signal.Ignored(sig) {
			in.signals = append(in.signals, sig)
		}
	}
	if len(in.signals) > 0 {
		signalLoop = in.receive
		signal.Notify(in.ours, in.signals...)
		in.watchLater()
	}
}

type interceptor struct {
	signals    []os.Signal
	hook       func(sig syscall.Signal, handled bool)
	ours       chan os.Signal
	plainLoop  func()
	started    time.Time
	deadlocked atomic.Bool
}

func (in *interceptor) receive() {
	for {
		sig := syscall.Signal(receiveSignal())
		if in.deadlocked.Load() {
			break
		}
		if slices.Contains(in.signals, os.Signal(sig)) {
			in.hook(sig, in.othersListen(func(wanted *[3]uint32) bool { return wanted[sig/32]>>(sig%32)&1 != 0 }))
		}
		deliverSignal(sig)
	}
	// Should the program wake after all, it finds package signal as new.
	signal.Reset(in.signals...)
	signalHandlers.Lock()
	defer signalHandlers.Unlock()
	signalLoop, signalLoopOnce = in.plainLoop, sync.Once{}
}

// watchLater ends receive once the program is deadlocked. The runtime takes a
// goroutine that waits for signals as a sign of life, and would not report it.
func (in *interceptor) watchLater() {
	const shortestPause, longestPause = 100 * time.Millisecond, 10 * time.Second
	time.AfterFunc(min(shortestPause+time.Since(in.started)/4, longestPause), func() {
		hopeless := func() bool {
			return nextTimer() == math.MaxInt64 && !in.othersListen(func(*[3]uint32) bool { return true })
		}
		// A goroutine may start a timer, or a timer wake a goroutine, while we look.
		if !hopeless() || !OthersAsleep() || !hopeless() {
			in.watchLater()
			return
		}
		in.deadlocked.Store(true)
		sendSignal(uint32(in.signals[0].(syscall.Signal)))
	})
}

func (in *interceptor) othersListen(matches func(wanted *[3]uint32) bool) bool {
	signalHandlers.Lock()
	defer signalHandlers.Unlock()
	for c, wanted := range signalHandlers.channels {
		if c != in.ours && matches(wanted) {
			return true
		}
	}
	return false
}
