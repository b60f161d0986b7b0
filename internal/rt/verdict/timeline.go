package verdict

import (
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/report"
)

// The stack of a goroutine, a cleanup or a named subtest does not say which test it is part of.
// But until the parallel ones resume, tests run one at a time, and the time says.

// A period lasts until the next begins. Its test is empty if several may be running.
type period struct {
	test  string
	start int64
}

var timeline struct {
	sync.Mutex
	all []period
}

// NoteTest says that a test function has been called. Like Resumed, it orders no goroutines in the race detector's eyes.
//
//go:norace
func NoteTest(name string) { addPeriod(name, false) }

// Resumed says that t.Parallel has returned in the test or subtest of that name.
//
//go:norace
func Resumed(name string) { addPeriod(name, true) }

//go:norace
func addPeriod(test string, resumed bool) {
	goruntime.HideSync()
	timeline.Lock()
	n := len(timeline.all)
	// The parallel subtests of a test run within its period.
	if parent, _, isSubtest := strings.Cut(test, "/"); !resumed || n > 0 && timeline.all[n-1].test != "" && (!isSubtest || parent != timeline.all[n-1].test) {
		if resumed {
			test = ""
		}
		if n == cap(timeline.all) { // append would report to the race detector
			grown := make([]period, n, 2*n+16)
			for i := 0; i < n; i++ { //nolint:intrange // as would copy
				grown[i] = timeline.all[i]
			}
			timeline.all = grown
		}
		timeline.all = timeline.all[:n+1]
		timeline.all[n] = period{test, goruntime.Nanotime()}
	}
	goruntime.Publish()
	timeline.Unlock()
	goruntime.ShowSync()
}

// testAtWork returns the one test that was running when ref was taken, and its object made, or "".
func (ref *reference) testAtWork() string {
	timeline.Lock()
	defer timeline.Unlock()
	goruntime.Observe()
	periodAt := func(t int64) int {
		return sort.Search(len(timeline.all), func(i int) bool { return timeline.all[i].start > t }) - 1
	}
	i := periodAt(ref.born)
	if i < 0 || ref.history != nil && periodAt(ref.history.Changes[0].Born) != i {
		return ""
	}
	return timeline.all[i].test
}

// isOutsideTests reports whether the stack is that of a TestMain, which goes on after the last test.
func isOutsideTests(stack []report.Frame) bool {
	return slices.ContainsFunc(stack, func(f report.Frame) bool { return f.Function == "main.main" })
}
