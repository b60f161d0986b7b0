package probe

import (
	"reflect"
	"slices"
	"sync"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/handoff"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/rt/verdict"
)

var found struct {
	sync.Mutex
	packages []handoff.Package
	// excess has the releases too many, by the stack of the offender.
	excess map[callstack.ID]*excess
}

type excess struct {
	typ     string
	count   int64
	history *live.History // of the first object, or nil
}

// Declare records what was instrumented in a package, and what could not be.
func Declare(path string, types, gaps []string) {
	found.Lock()
	defer found.Unlock()
	found.packages = append(found.packages, handoff.Package{Path: path, Types: types, Gaps: gaps})
}

// overreleased records a release of a count that was at zero. A panic, which
// refcnt gives, would change what the program does.
//
//go:noinline
func overreleased(c count) {
	stack := callstack.Current()

	found.Lock()
	defer found.Unlock()
	if found.excess[stack] == nil {
		e := &excess{typ: c.kind.Type, history: live.CountHistory(c.address)}
		if e.history != nil {
			e.typ = e.history.Type
		} else if c.owner != nil {
			e.typ = live.TypeName(reflect.TypeOf(c.owner))
		}
		if found.excess == nil {
			found.excess = map[callstack.ID]*excess{}
		}
		found.excess[stack] = e
	}
	found.excess[stack].count++
}

// finalMessage returns the last report, with what only the probe knows.
func finalMessage() handoff.Message {
	notes := settle()
	m := handoff.Message{Report: new(verdict.Final(nil))}
	m.Report.Notes = append(m.Report.Notes, notes...)

	found.Lock()
	defer found.Unlock()
	m.Instrumented = found.packages
	for stack, e := range found.excess {
		trace := report.Trace{Stack: slices.Clone(stack.Frames()), Count: e.count}
		if e.history != nil {
			trace.History, trace.Dropped = e.history.Describe(), e.history.Dropped
		}
		m.Report.Sites = append(m.Report.Sites, report.Site{
			Frame: stack.Site(), Type: e.typ, Verdict: report.Overreleased, Traces: []report.Trace{trace},
		})
	}
	return m
}
