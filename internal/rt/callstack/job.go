package callstack

import (
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/refleak/refleak/internal/rt/goruntime"
)

// A background goroutine's stack does not say whom it works for. But tests mostly run one at a
// time, so the last of them that took a reference itself is likely to have started the work.

var lastJob atomic.Pointer[stack]

// During returns a stack of the test, or of the main function, that is at work
// when a reference is taken at id. It is zero if there has been none. The caller
// has hidden its synchronization from the race detector.
//
//go:norace
func (id ID) During() ID {
	last := lastJob.Load()
	if id < MaxID && id != 0 {
		if s := id.stack(); s.job != 0 && (last == nil || last.job != s.job) {
			lastJob.Store(s)
			return id
		}
	}
	if last == nil {
		return 0
	}
	return last.id
}

// jobOf returns the entry of the test or the main function at the bottom of a stack, or zero.
//
//go:norace
func jobOf(calls []goruntime.Call) uintptr {
	// They are called by a function that goexit seems to have called, perhaps through a wrapper.
	for i := len(calls) - 2; i >= max(1, len(calls)-3); i-- {
		if f := runtime.FuncForPC(calls[i].PC - 1); f != nil && (f.Name() == "runtime.main" || f.Name() == "testing.tRunner") {
			if job := runtime.FuncForPC(calls[i-1].PC - 1); job != nil && !strings.HasPrefix(job.Name(), "runtime.") {
				return job.Entry()
			}
		}
	}
	return 0
}
