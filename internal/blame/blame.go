// Package blame moves each finding about a count from the line that changed the
// count to the line that has the duty to release it.
//
// A count is raised inside Retain or a constructor, which hand the reference
// to their caller. So blame walks outward along the stack for as long as the
// source shows the function passing this reference on.
package blame

import (
	"cmp"
	"go/types"
	"path"
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/report"
)

// A Chooser picks frames. It reads each source file at most once.
type Chooser struct {
	sources *sources
	counted map[string]bool
	flows   map[query]*verdict
	// inParent has the chosen lines that took a reference for a counted parent.
	inParent map[report.Frame]bool
}

type query struct {
	frame  report.Frame
	callee string
	from   route
}

// A verdict is what one frame does with the reference.
type verdict struct {
	onward           route
	settles, mayDrop bool
	inParent         bool
}

// New returns a Chooser that knows the given types, named as path.Name, to have counts.
func New(counted map[string]bool) *Chooser {
	return &Chooser{newSources(), counted, map[query]*verdict{}, map[report.Frame]bool{}}
}

func (c *Chooser) isCounted(t *types.Named) bool {
	return t.Obj().Pkg() != nil && c.counted[t.Obj().Pkg().Path()+"."+t.Obj().Name()]
}

// Choose returns the index of the frame that owes the release of the reference that stack took.
// It may be the object's first.
func (c *Chooser) Choose(stack []report.Frame, first bool) int {
	stack = report.OwnFrames(stack)
	from, callee, leaky := route{kind: viaCounter, first: first}, "", -1
	for i, frame := range stack {
		v := c.examine(query{frame, callee, from})
		switch {
		case v == nil:
			return i
		case v.onward.kind == kept && v.settles && leaky >= 0:
			// This function releases what it gets, so it never got this one.
			return leaky
		case v.onward.kind == kept:
			c.inParent[report.Portable(frame)] = v.inParent
			return i
		case v.mayDrop:
			leaky = i
		}
		from, callee = v.onward, lastName(frame.Function)
	}
	return max(0, len(stack)-1)
}

func (c *Chooser) examine(q query) *verdict {
	v, seen := c.flows[q]
	if seen {
		return v
	}
	if f := c.sources.file(q.frame.File, packageOf(q.frame)); f != nil {
		if s, ok := f.find(q.frame.Line, q.callee, q.from); ok {
			fl := newFlow(f, s, q.from, c.isCounted)
			v = &verdict{onward: fl.onward(q.callee, q.from), settles: fl.settles(), inParent: fl.inParent()}
			v.mayDrop = v.onward.kind == viaResult && fl.mayDrop()
		}
	}
	c.flows[q] = v
	return v
}

func lastName(function string) string {
	function = strings.TrimSuffix(function, "[...]")
	return function[strings.LastIndexByte(function, '.')+1:]
}

func packageOf(f report.Frame) string {
	plain, _, _ := strings.Cut(f.Function, "[")
	dir, base := path.Split(plain)
	name, _, _ := strings.Cut(base, ".")
	return strings.ReplaceAll(dir+name, "%2e", ".")
}

// Apply returns the sites with each count's traces moved to their chosen
// frames, and what those hold moved along with them.
func (c *Chooser) Apply(sites []report.Site) []report.Site {
	var moved []report.Site
	inCycles, births := map[report.Frame]report.Frame{}, map[string]bool{}
	for _, s := range sites {
		for _, t := range s.Traces {
			if len(t.History) > 0 {
				births[string(report.AppendStack(nil, t.History[0].Stack))] = true
			}
		}
	}
	choose := func(stack []report.Frame) int { return c.Choose(stack, births[string(report.AppendStack(nil, stack))]) }
	for _, s := range sites {
		for _, t := range s.Traces {
			one, whole := s, slices.Concat(t.Inner, t.Stack)
			at := len(t.Inner)
			if s.Verdict == report.Overreleased {
				at = chooseRelease(whole)
			} else if s.Likely {
				at = choose(whole)
			}
			one.Frame, t.Inner, t.Stack = whole[at], whole[:at], whole[at:]
			if t.RootStack != nil && s.Root != nil {
				one.Root = &t.RootStack[choose(t.RootStack)]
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
