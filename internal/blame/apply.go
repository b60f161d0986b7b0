package blame

import (
	"cmp"
	"slices"

	"github.com/refleak/refleak/internal/report"
)

// Apply returns the sites with each count's traces moved to their chosen
// frames, and what those hold moved along with them.
func (c *Chooser) Apply(sites []report.Site) []report.Site {
	var moved []report.Site
	inCycles := map[report.Frame]report.Frame{}
	guilty := c.guiltyStacks(sites)
	choose := func(stack []report.Frame) ([]report.Frame, int) {
		g, known := guilty[keyOf(stack)]
		if known {
			stack = g.stack
		}
		return stack, c.Choose(stack, g.first)
	}
	for _, s := range sites {
		for _, t := range s.Traces {
			one, whole := s, slices.Concat(t.Inner, t.Stack)
			at := len(t.Inner)
			if s.Verdict == report.Overreleased {
				at = chooseRelease(whole)
			} else if s.Likely {
				whole, at = choose(whole)
			}
			one.Frame, t.Inner, t.Stack = whole[at], whole[:at], whole[at:]
			if t.RootStack != nil && s.Root != nil {
				stack, at := choose(t.RootStack)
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

func keyOf(stack []report.Frame) string { return string(report.AppendStack(nil, stack)) }

// An increment is a stack that raised a count, maybe for the first time.
type increment struct {
	stack []report.Frame
	first bool
}

// guiltyStacks returns the increment to blame for each stack that the tracker left unmatched.
func (c *Chooser) guiltyStacks(sites []report.Site) map[string]increment {
	guilty := map[string]increment{}
	for _, s := range sites {
		for _, t := range s.Traces {
			if len(t.History) == 0 || s.Verdict == report.Overreleased {
				continue
			}
			birth, key := t.History[0].Stack, keyOf(t.Stack)
			if key == keyOf(birth) || s.Verdict != report.Indirect && c.isBorrowed(t) {
				guilty[key] = increment{birth, true}
			}
		}
	}
	return guilty
}

// isBorrowed recognizes a mistake in pairing that only the source shows. A
// function borrows an object that was made during one of its calls, retains it
// and releases it. Its release was then matched with the first reference, which
// it never had, and that is the one that is left.
func (c *Chooser) isBorrowed(t report.Trace) bool {
	owner := func(stack []report.Frame, first bool) string {
		return report.Declaration(stack[c.Choose(stack, first)])
	}
	borrower, birth := owner(t.Stack, false), t.History[0].Stack
	if owner(birth, true) == borrower || !slices.ContainsFunc(birth, func(f report.Frame) bool { return report.Declaration(f) == borrower }) {
		return false
	}
	var balance int64
	for _, change := range t.History[1:] {
		if change.Delta > 0 && owner(change.Stack, false) == borrower ||
			change.Delta < 0 && report.Declaration(change.Stack[chooseRelease(change.Stack)]) == borrower {
			balance += change.Delta
		}
	}
	return balance == 0
}

// Rank moves back, within their verdict, the sites that took a reference for a
// counted parent. Where both kinds are found, these tend to follow from the others.
func (c *Chooser) Rank(sites []report.Site) {
	for start, end := 0, 0; start < len(sites); start = end {
		for end < len(sites) && sites[end].Verdict == sites[start].Verdict && sites[end].Init == sites[start].Init {
			end++
		}
		slices.SortStableFunc(sites[start:end], func(a, b report.Site) int { return c.rank(a) - c.rank(b) })
	}
}

func (c *Chooser) rank(s report.Site) int {
	if s.Likely && c.inParent[report.Portable(s.Frame)] {
		return 1
	}
	return 0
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
