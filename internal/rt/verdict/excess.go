package verdict

import (
	"slices"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
)

// excessSites returns the releases too many that no test has provoked.
func excessSites(excesses []live.Excess) (sites []report.Site) {
	for _, e := range excesses {
		if e.Count > e.Excused {
			sites = append(sites, misuse(report.Overreleased, e.Stack, e.Count-e.Excused, &e.History))
		}
	}
	return sites
}

// misuse returns the site of a stack that did something wrong to a count with the history h.
func misuse(v report.Verdict, stack callstack.ID, times int64, h *live.History) report.Site {
	trace := report.Trace{Stack: slices.Clone(stack.Frames()), Count: times, History: h.Describe(), Dropped: h.Dropped}
	return report.Site{Frame: stack.Site(), Type: h.Type, Kind: h.Kind.Word(), Verdict: v, Traces: []report.Trace{trace}}
}

// Recovered is for a goroutine that has just recovered from a panic. If that came from a
// release too many that a test's own line made, the test has provoked it:
//
//	b.Release()
//	assert.Panics(t, func() { b.Release() })
func Recovered() {
	const nearest = 4 // frames: the release, its helpers, and an assertion's
	// The frames that panicked are still on the stack.
	panicking := callstack.Current().Frames()
	for _, e := range live.Excesses() {
		released := e.Stack.Frames()
		at := 1 + slices.IndexFunc(released[1:], report.Frame.InTest)
		if at > 0 && at <= nearest && containsRun(panicking, released[at:]) {
			live.Excuse(e.Stack)
		}
	}
}

// containsRun reports whether the calls of inner are those of stack from some point on, as far as both were recorded.
func containsRun(stack, inner []report.Frame) bool {
	at := slices.Index(stack, inner[0])
	n := min(len(stack)-at, len(inner))
	return at >= 0 && slices.Equal(stack[at:at+n], inner[:n])
}
