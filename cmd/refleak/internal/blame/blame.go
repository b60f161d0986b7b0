// Package blame moves each finding about a count from the line that changed the
// count to the line that has the duty to release it.
//
// A count is raised inside Retain or a constructor, which hand the reference
// to their caller. So blame walks outward along the stack for as long as the
// source shows the function passing this reference on.
package blame

import (
	"go/types"
	"strings"

	"github.com/refleak/refleak/internal/rt/report"
)

// A Chooser picks frames. It reads each package at most once.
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

// Expect announces a frame of the sites. All must be announced before the first call of Apply.
func (c *Chooser) Expect(f report.Frame) { c.sources.expect(f) }

func (c *Chooser) isCounted(t *types.Named) bool {
	return t.Obj().Pkg() != nil && c.counted[t.Obj().Pkg().Path()+"."+t.Obj().Name()]
}

// choose returns the index of the frame that owes the release of the reference that stack took.
// It may be the object's first.
func (c *Chooser) choose(stack []report.Frame, first bool) int {
	stack = report.OwnFrames(stack)
	from, callee, leaky := route{kind: viaCounter, first: first}, "", -1
	for i, frame := range stack {
		v := c.examine(query{frame, callee, from})
		switch {
		case v == nil:
			return i
		case v.onward.kind == kept && v.settles && leaky >= 0:
			// This function releases what it gets, or expects nothing, so it never got this one.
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
	if f := c.sources.file(q.frame.File, report.PackageOf(q.frame)); f != nil {
		if s, ok := f.find(q.frame.Line, q.callee, q.from); ok {
			fl := newFlow(f, s, q.from, c.isCounted)
			v = &verdict{onward: fl.onward(q.callee, q.from), settles: fl.settles() || fl.expectsFailure(), inParent: fl.inParent()}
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
