package blame

import (
	"cmp"
	"slices"

	"github.com/refleak/refleak/internal/rt/report"
)

// Apply returns the sites with each count's traces moved to their chosen
// frames, and what those hold moved along with them.
func (c *Chooser) Apply(sites []report.Site) []report.Site {
	var moved []report.Site
	inCycles := map[report.Frame]report.Frame{}
	guilty := c.guiltyStacks(sites)
	guiltyFrame := func(stack []report.Frame) ([]report.Frame, int) {
		g, known := guilty[report.StackKey(stack)]
		if known {
			stack = g.stack
		}
		return stack, c.choose(stack, g.first)
	}
	for _, s := range sites {
		for _, t := range s.Traces {
			one, whole := s, slices.Concat(t.Inner, t.Stack)
			at := len(t.Inner)
			if !s.Verdict.IsLive() {
				at = chooseRelease(whole)
			} else if s.Likely {
				whole, at = guiltyFrame(whole)
			}
			one.Frame, t.Inner, t.Stack = whole[at], whole[:at], whole[at:]
			if t.RootStack != nil && s.Root != nil {
				stack, at := guiltyFrame(t.RootStack)
				one.Root = &stack[at]
			}
			if s.Verdict == report.Cycle {
				inCycles[s.Frame] = one.Frame
			}
			t.RootStack = nil
			one.Traces = []report.Trace{t}
			moved = append(moved, one)
		}
	}
	for i, s := range moved {
		moved[i].Cycle = slices.Clone(s.Cycle)
		for j, f := range s.Cycle {
			moved[i].Cycle[j] = cmp.Or(inCycles[f], f)
		}
	}
	return report.Group(moved)
}

// chooseRelease returns the index of the first frame outside the release methods.
func chooseRelease(stack []report.Frame) int {
	stack = report.OwnFrames(stack)
	for i := 1; i < len(stack); i++ {
		if name := lastName(stack[i].Function); name != lastName(stack[i-1].Function) || i == len(stack)-1 {
			return i
		}
	}
	return 0
}
