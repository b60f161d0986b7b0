package goruntime

import (
	"runtime"
	"runtime/metrics"
	"strings"
	"time"
	_ "unsafe" // for linkname
)

//go:linkname hasCgo runtime.iscgo
var hasCgo bool

// ReportsDeadlock reports whether the runtime can tell that the program is
// deadlocked. With cgo it cannot, since C might call back at any time.
func ReportsDeadlock() bool { return !hasCgo }

// InBubble reports whether the caller is in a synctest bubble, where the time
// has no monotonic reading.
func InBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore the reading
}

// OthersAsleep reports whether every other goroutine waits on a channel or a
// lock. Unless a timer is going to wake one, that is a deadlock. It may be
// out of date at once.
func OthersAsleep() bool {
	awake := []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(awake)
	if awake[0].Value.Uint64()+awake[1].Value.Uint64() > 1 {
		return false
	}
	records := make([]runtime.StackRecord, runtime.NumGoroutine())
	n, complete := runtime.GoroutineProfile(records)
	if !complete {
		return false
	}
	for i := 1; i < n; i++ { // the caller comes first
		if !isAsleep(records[i].Stack()) {
			return false
		}
	}
	return true
}

func isAsleep(stack []uintptr) (asleep bool) {
	const telling = 4 // frames
	for i, pc := range stack[:min(len(stack), telling)] {
		switch name := runtime.FuncForPC(pc - 1).Name(); {
		case name == "time.Sleep", name == "internal/poll.runtime_pollWait":
			return false
		case strings.HasSuffix(name, "/goruntime/signals.receive"):
			return true // it is ours, and ends when the program is deadlocked
		case i == 0:
			asleep = name == "runtime.gopark" || name == "runtime.coroswitch"
		}
	}
	return asleep
}
