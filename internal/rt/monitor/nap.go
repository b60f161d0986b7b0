package monitor

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/live"
)

// A nap is a time without beats. The runtime reports a deadlock only if no
// timer is pending, so the monitor lets its own lapse while the program seems
// deadlocked. A program that was only waiting for a timer ends the nap with its
// next reference, or its next collection, which the runtime forces every two minutes.
type nap struct {
	dozing bool
	bait   runtime.Cleanup

	began int64 // when the monitor did
	next  int64 // when the program may be looked at again
}

// Where no deadlock would be reported anyway, a nap could only delay a check.
var worthNapping = goruntime.ReportsDeadlock() && !slices.ContainsFunc(os.Args, isTestTimeout)

// isTestTimeout recognizes the flag with which go test keeps a timer pending.
func isTestTimeout(arg string) bool {
	value, ok := strings.CutPrefix(arg, "-test.timeout=")
	timeout, err := time.ParseDuration(value)
	return ok && err == nil && timeout > 0
}

// due reports whether the program is asleep. It asks often while the program is
// young, and later once an interval, or less if it has very many goroutines.
func (n *nap) due(now int64, interval time.Duration) bool {
	if !worthNapping || now < n.next {
		return false
	}
	due := goruntime.OthersAsleep()
	pause := min(time.Duration(now-n.began)/4, interval)
	if cost := time.Duration(goruntime.Nanotime() - now); cost > negligible {
		pause = max(pause, restFactor*cost)
	}
	n.next = now + int64(pause)
	return due
}

func (n *nap) begin(rouse func()) {
	n.dozing = true
	live.OnNextChange(rouse)
}

// untilCollection has the next collection end a nap that has begun.
func (n *nap) untilCollection(rouse func()) {
	if n.bait.Stop(); n.dozing {
		n.bait = runtime.AddCleanup(new(*byte), func(rouse func()) { rouse() }, rouse)
	}
}

func (n *nap) end() {
	n.dozing = false
	n.bait.Stop()
}
