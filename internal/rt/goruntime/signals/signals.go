//go:build refleak_handoff

package signals

import (
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	_ "unsafe" // for linkname
)

// The linker allows these names only with -checklinkname=0, which the refleak command passes.

// loop is what package signal starts on the first call of Notify.
//
//go:linkname loop os/signal.watchSignalLoop
var loop func()

//go:linkname loopOnce os/signal.watchSignalLoopOnce
var loopOnce sync.Once

//go:linkname send runtime.sigsend
func send(uint32) bool

//go:linkname next os/signal.signal_recv
func next() uint32

//go:linkname deliver os/signal.process
func deliver(os.Signal)

//go:linkname handlers os/signal.handlers
var handlers struct {
	sync.Mutex
	_         uintptr
	listeners [65]int64 // by signal
}

// nextTimer returns when the program's first timer is due.
//
//go:linkname nextTimer runtime.timeSleepUntil
func nextTimer() int64

var (
	plainLoop  func()
	active     atomic.Pointer[interceptor]
	deadlocked atomic.Bool
)

func init() {
	if os.Getenv(Variable) == "true" {
		plainLoop, loop = loop, receive
	}
}

type interceptor struct {
	signals []os.Signal
	ours    chan os.Signal
	started time.Time
	Hooks
}

// Hooks are what Intercept calls.
type Hooks struct {
	// Arrived is called before the program hears of a signal.
	Arrived func(syscall.Signal)
	// Unhandled is called for one that the program has not asked to hear of, and would have died of.
	Unhandled func(syscall.Signal)
	// OthersAsleep reports whether all goroutines but the caller's are blocked.
	OthersAsleep func() bool
}

// Intercept watches for the signals. With signal.Notify alone there is no telling whether the
// program listens too, since it may stop the moment that it has heard. If package signal
// is not laid out as expected, nothing is intercepted, and a signal ends the program without a report.
func Intercept(signals []syscall.Signal, hooks Hooks) {
	in := &interceptor{ours: make(chan os.Signal, 1), started: time.Now(), Hooks: hooks}
	for _, sig := range signals {
		if plainLoop == nil || signal.Ignored(sig) {
			continue
		}
		before := handlers.listeners[sig] // not yet under a lock that may be none
		if signal.Notify(in.ours, sig); handlers.listeners[sig] != before+1 {
			signal.Stop(in.ours)
			return
		}
		in.signals = append(in.signals, sig)
	}
	if len(in.signals) > 0 {
		active.Store(in)
		in.watchLater()
	}
}

func receive() {
	for sig := syscall.Signal(next()); !deadlocked.Load(); sig = syscall.Signal(next()) {
		in := active.Load()
		if in == nil || !slices.Contains(in.signals, os.Signal(sig)) {
			deliver(sig)
			continue
		}
		listeners := countListeners()[sig]
		in.Arrived(sig)
		deliver(sig)
		select {
		case <-in.ours:
			if listeners == 1 {
				in.Unhandled(sig)
			}
		default: // signal.Reset has removed ours, so the listeners are the program's
		}
	}
	// Should the program wake after all, it finds package signal as new.
	signal.Reset(active.Load().signals...)
	handlers.Lock()
	defer handlers.Unlock()
	loop, loopOnce = plainLoop, sync.Once{}
}

func countListeners() [65]int64 {
	handlers.Lock()
	defer handlers.Unlock()
	return handlers.listeners
}

// watchLater ends receive once the program is deadlocked. The runtime takes a
// goroutine that waits for signals as a sign of life, and would not report it.
func (in *interceptor) watchLater() {
	const shortestPause, longestPause = 100 * time.Millisecond, 10 * time.Second
	time.AfterFunc(min(shortestPause+time.Since(in.started)/4, longestPause), func() {
		// A goroutine may start a timer, or a timer wake a goroutine, while we look.
		if !in.nothingCanWake() || !in.OthersAsleep() || !in.nothingCanWake() {
			in.watchLater()
			return
		}
		deadlocked.Store(true)
		send(uint32(in.signals[0].(syscall.Signal)))
	})
}

func (in *interceptor) nothingCanWake() bool {
	const never = 1<<63 - 1
	var listeners int64
	for _, n := range countListeners() {
		listeners += n
	}
	return nextTimer() == never && listeners <= int64(len(in.signals))
}
