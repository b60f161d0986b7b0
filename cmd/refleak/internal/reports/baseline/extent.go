package baseline

import (
	"fmt"
	"path"
	"strings"

	"github.com/refleak/refleak/internal/rt/report"
)

// An Extent says how bad a known leak was, in terms that do not change with
// the scheduling. A leak on the same line that goes beyond it is a new one.
type Extent struct {
	// Always is set if the line had no release at all.
	Always bool `json:"always,omitempty"`
	// Omissions counts the places at which the source showed its release to be missing.
	Omissions int `json:"omissions,omitempty"`
	// Tests has the references that each test, or main, left in one run. Only steady leaks are held to these.
	Tests map[string]int64 `json:"tests,omitempty"`
}

// add widens e by a trace, whose tests were run so many times.
func (e *Extent) add(t *report.Trace, repeats int) {
	e.widen(Extent{Always: t.Lack.Always, Omissions: t.Lack.Omissions})
	if test := testOf(t); test != "" {
		n := int64(max(1, repeats))
		e.widen(Extent{Tests: map[string]int64{test: (t.Count + n - 1) / n}})
	}
}

func (e *Extent) widen(other Extent) {
	e.Always, e.Omissions = e.Always || other.Always, max(e.Omissions, other.Omissions)
	for test, n := range other.Tests {
		if e.Tests == nil {
			e.Tests = map[string]int64{}
		}
		e.Tests[test] += n
	}
}

// testOf returns the name of the test, or main, in which a trace's stack starts, or "".
func testOf(t *report.Trace) string {
	stack := report.OwnFrames(t.Stack)
	if len(stack) == 0 {
		return ""
	}
	root := stack[len(stack)-1]
	if name := report.Declaration(root); name == "main.main" || root.InTest() {
		return strings.TrimPrefix(path.Ext(name), ".")
	}
	return ""
}

// A subject is what the entries for one line, or for one field, have in common.
type subject struct{ pkg, function, code, field string }

func (l Leak) line() subject { return subject{pkg: l.Package, function: l.Function, code: l.Code} }

func (l Leak) subject() subject {
	if l.Field != "" {
		return subject{pkg: l.Package, field: l.Field}
	}
	return l.line()
}

// extents holds a run to what the entries allow. It uses their numbers up.
type extents struct {
	ofLine, ofSubject map[subject]*Extent
}

func newExtents(entries []*entry, repeats int) extents {
	x := extents{map[subject]*Extent{}, map[subject]*Extent{}}
	widen := func(all map[subject]*Extent, key subject, e Extent) {
		if all[key] == nil {
			all[key] = new(Extent)
		}
		all[key].widen(e)
	}
	for _, e := range entries {
		if e.Extent != nil {
			widen(x.ofSubject, e.subject(), Extent{Always: e.Extent.Always, Omissions: e.Extent.Omissions})
			widen(x.ofLine, e.line(), *e.Extent)
		}
	}
	for _, e := range x.ofLine {
		for test := range e.Tests {
			e.Tests[test] *= int64(max(1, repeats))
		}
	}
	return x
}

// beyond returns how many of the references of a finding that e matches are new all the same, and why.
func (x extents) beyond(f finding, e *entry) (n int64, why string) {
	lack, known := f.trace.Lack, x.ofSubject[e.subject()]
	if e.Extent == nil {
		return 0, ""
	}
	if e.subject() == f.subject() && !known.Always && (lack.Always || lack.Omissions > known.Omissions) {
		return f.trace.Count, "its release is now missing in more places"
	}
	if !f.trace.Steady {
		return 0, ""
	}
	test, allowed := testOf(f.trace), int64(0)
	if line := x.ofLine[e.line()]; line.Tests[test] > 0 {
		allowed = min(f.trace.Count, line.Tests[test])
		line.Tests[test] -= allowed
	}
	return f.trace.Count - allowed, fmt.Sprintf("%s now leaves more references from it", test)
}
