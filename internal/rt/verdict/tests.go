package verdict

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/rt/resource"
)

// A Test is one run of one test. The zero Test stands for none.
type Test struct {
	name, run string
	// unsure marks a reference that is only probably the test's.
	unsure bool
}

// Suspect returns the test that probably took t's references. It differs from t
// where the evidence is too weak to fail that test.
func (t Test) Suspect() Test { return Test{name: t.name, run: t.run} }

type testRun struct {
	Test
	start, end int64
}

// BeginTest holds the named test to what the calling goroutine, and those
// that it starts, take from now until end is called.
//
//go:noinline
func BeginTest(name string) (t Test, end func()) {
	stack := callstack.Current()
	body := testBody(stack)

	testRuns.Lock()
	defer testRuns.Unlock()
	run := &testRun{Test{name: name, run: strconv.FormatInt(testRuns.count.Add(1), 10)}, goruntime.Nanotime(), math.MaxInt64}
	testRuns.byBody[body] = append(testRuns.byBody[body], run)

	before := goruntime.CurrentLabels()
	labels := append(userLabels(before), goruntime.Label{Key: testLabel, Value: run.name}, goruntime.Label{Key: runLabel, Value: run.run})
	slices.SortFunc(labels, func(a, b goruntime.Label) int { return cmp.Compare(a.Key, b.Key) })
	goruntime.SetLabels(&goruntime.Labels{List: labels})
	return run.Test, func() {
		goruntime.SetLabels(before)
		testRuns.Lock()
		defer testRuns.Unlock()
		run.end = goruntime.Nanotime()
	}
}

// testRuns lists the runs of each test function.
var testRuns = struct {
	sync.Mutex
	count  atomic.Int64
	byBody map[string][]*testRun
}{byBody: map[string][]*testRun{}}

// test returns the test that answers for ref.
func (ref *reference) test() Test {
	t := ref.taker()
	t.unsure = t != Test{} && ref.kind == resource.Count && mayBeHandedOver(ref.history, testOf(ref.labels))
	return t
}

// mayBeHandedOver reports whether others may have given up all that t still
// seems to hold of a count. A timer's callback or a shared worker decrements
// under another mark, which looks just like the release of the first reference.
func mayBeHandedOver(h *live.History, t Test) bool {
	added := map[Test]int64{}
	for i, c := range h.Changes {
		if taker := testOf(c.Labels); i > 0 || taker == t {
			added[taker] += c.Delta
		}
	}
	left := added[t]
	for other, n := range added {
		if other != t {
			left += min(n, 0)
		}
	}
	return left <= 0
}

// taker returns the test that took ref. Its labels say, unless pprof.Do has
// erased them; then its stack does, if that leads back to a test function of
// which just one run was going on.
func (ref *reference) taker() Test {
	if t := testOf(ref.labels); t != (Test{}) || testRuns.count.Load() == 0 || ref.kind == resource.Count && ref.history.Dropped > 0 {
		return t
	}
	body := testBody(ref.stack)
	if body == "" {
		return Test{}
	}
	testRuns.Lock()
	defer testRuns.Unlock()
	var found Test
	for _, run := range testRuns.byBody[body] {
		if run.start <= ref.born && ref.born < run.end {
			if found != (Test{}) {
				return Test{}
			}
			found = run.Test
		}
	}
	return found
}

// testBody returns the test function at the bottom of a stack, if there is one.
func testBody(stack callstack.ID) string {
	frames := stack.Frames()
	if i := slices.IndexFunc(frames, func(f report.Frame) bool { return f.Function == "testing.tRunner" }); i > 0 {
		return frames[i-1].Function
	}
	return ""
}
