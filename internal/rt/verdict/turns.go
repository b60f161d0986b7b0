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
// But until the parallel ones resume, tests take turns, and the time says.

// A turn lasts until the next begins. Its test is empty if several may be running.
type turn struct {
	test  string
	start int64
}

var turns struct {
	sync.Mutex
	all []turn
}

// NoteTest says that a test function has been called. Like Resumed, it orders no goroutines in the race detector's eyes.
//
//go:norace
func NoteTest(name string) { addTurn(name, false) }

// Resumed says that t.Parallel has returned in the test or subtest of that name.
//
//go:norace
func Resumed(name string) { addTurn(name, true) }

//go:norace
func addTurn(test string, resumed bool) {
	goruntime.HideSync()
	turns.Lock()
	n := len(turns.all)
	// The parallel subtests of a test run within its turn.
	if parent, _, isSubtest := strings.Cut(test, "/"); !resumed || n > 0 && turns.all[n-1].test != "" && (!isSubtest || parent != turns.all[n-1].test) {
		if resumed {
			test = ""
		}
		if n == cap(turns.all) { // append would report to the race detector
			grown := make([]turn, n, 2*n+16)
			for i := 0; i < n; i++ { //nolint:intrange // as would copy
				grown[i] = turns.all[i]
			}
			turns.all = grown
		}
		turns.all = turns.all[:n+1]
		turns.all[n] = turn{test, goruntime.Nanotime()}
	}
	goruntime.Publish()
	turns.Unlock()
	goruntime.ShowSync()
}

// testAtWork returns the one test that was running when ref was taken, and its object made, or "".
func (ref *reference) testAtWork() string {
	turns.Lock()
	defer turns.Unlock()
	goruntime.Observe()
	turnAt := func(t int64) int {
		return sort.Search(len(turns.all), func(i int) bool { return turns.all[i].start > t }) - 1
	}
	i := turnAt(ref.born)
	if i < 0 || ref.history != nil && turnAt(ref.history.Changes[0].Born) != i {
		return ""
	}
	return turns.all[i].test
}

// isOutsideTests reports whether the stack is that of a TestMain, which goes on after the last test.
func isOutsideTests(stack []report.Frame) bool {
	return slices.ContainsFunc(stack, func(f report.Frame) bool { return f.Function == "main.main" })
}
