// Package reporttest makes reports for tests and benchmarks.
package reporttest

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/refleak/refleak/internal/rt/report"
)

// Time is when the reports of this package were made.
var Time = time.Unix(1_800_000_000, 0)

// Frame returns a line of a function of package main.
func Frame(function string, line int) report.Frame {
	return report.Frame{Function: "main." + function, File: "/src/app/main.go", Line: line}
}

// Site returns count references to buffers, taken at a line of function, which main called.
func Site(verdict report.Verdict, count int64, function string, line int) report.Site {
	at := Frame(function, line)
	return report.Site{Frame: at, Type: "*main.Buffer", Verdict: verdict, Traces: []report.Trace{
		{Stack: []report.Frame{at, Frame("main", 100)}, Count: count, Age: time.Second},
	}}
}

// Of returns a running process's report of the sites.
func Of(sites ...report.Site) report.Report {
	return report.Report{Time: Time, Program: "example.com/app", Process: "host/1/a", Tracked: 1000, Sites: report.Group(sites)}
}

// Everything returns a final report that uses every field of the model.
func Everything() report.Report {
	lost := Site(report.Lost, 3, "process", 12)
	lost.Traces[0].Bytes = 12 << 10
	lost.Traces[0].Labels = map[string]string{"tenant": "acme", "refleak_type": "mine", "blank": ""}
	lost.Traces[0].Package, lost.Traces[0].Test = "example.com/app", "TestProcess"
	lost.Traces = append(lost.Traces, report.Trace{
		Stack: []report.Frame{lost.Frame, Frame("retry", 70), Frame("main", 101)}, Count: 1, Age: 90 * time.Second,
	})
	child := Site(report.Indirect, 8, "newChunk", 20)
	child.Type, child.Root = "[]byte", &lost.Frame
	parent, back := Site(report.Cycle, 1, "link", 30), Site(report.Cycle, 1, "link", 31)
	parent.Cycle, back.Cycle = []report.Frame{parent.Frame, back.Frame}, []report.Frame{back.Frame, parent.Frame}
	likely := Site(report.Held, 1, "publish", 40)
	likely.Type, likely.Likely = "*main.Message", true
	t := &likely.Traces[0]
	t.Inner, t.Dropped = []report.Frame{Frame("(*Message).Retain", 45)}, 7
	t.History = []report.Change{{Delta: 2, Stack: t.Stack}, {Delta: -1, Stack: []report.Frame{Frame("consume", 50)}}}
	fixture := Site(report.Held, 5, "init.0", 60)
	fixture.Traces[0].Stack[1] = report.Frame{Function: "runtime.doInit1", File: "/go/src/runtime/proc.go", Line: 7000}

	r := Of(lost, child, parent, back, likely, fixture, Site(report.Growing, 40, "remember", 80), Site(report.Overreleased, 1, "drop", 90))
	r.Final, r.Notes = true, []string{"1 in 8 objects was sampled"}
	return r
}

// Hostile returns a report whose every string is text.
func Hostile(text string) report.Report {
	f := report.Frame{Function: text, File: "/src/" + text, Line: 1}
	stack := []report.Frame{f, f}
	trace := report.Trace{
		Stack: stack, Inner: stack, Count: 1, Labels: map[string]string{text: text}, Package: text, Test: text,
		History: []report.Change{{Delta: 1, Stack: stack}},
	}
	r := Of(
		report.Site{Frame: f, Type: text, Verdict: report.Cycle, Cycle: stack, Traces: []report.Trace{trace}},
		report.Site{Frame: f, Type: text, Verdict: report.Indirect, Root: &f, Traces: []report.Trace{trace}},
	)
	r.Program, r.Notes = text, []string{text}
	return r
}

// Large returns the report of one process of a large program: the sites and
// their stacks, 4 to 16 deep, depend only on their number, and the counts and
// ages on the process.
func Large(sites, process int) report.Report {
	code, run := rand.New(rand.NewPCG(1, uint64(sites))), rand.New(rand.NewPCG(2, uint64(process)))
	frame := func(function, line int) report.Frame {
		return report.Frame{
			Function: fmt.Sprintf("example.com/app/pkg%d.(*Service).handle%d", function%50, function),
			File:     fmt.Sprintf("/src/app/pkg%d/file%d.go", function%50, function/500),
			Line:     line,
		}
	}
	callers := make([]report.Frame, sites/2+1)
	for i := range callers {
		callers[i] = frame(sites+i/3, 10+i%300)
	}
	all := make([]report.Site, sites)
	for i := range all {
		stack := []report.Frame{frame(i/2, 10+i%1000)}
		for depth := range 3 + code.IntN(13) {
			stack = append(stack, callers[code.IntN(len(callers)>>depth+1)%len(callers)])
		}
		count := 1 + run.Int64N(100)
		all[i] = report.Site{
			Frame: stack[0], Type: fmt.Sprintf("*app.Type%d", i%40), Verdict: []report.Verdict{report.Lost, report.Growing, report.Held}[min(i%10, 2)],
			Traces: []report.Trace{{Stack: stack, Count: count, Bytes: 512 * count, Age: time.Duration(run.Int64N(int64(time.Hour)))}},
		}
	}
	r := Of(all...)
	r.Process, r.Tracked = fmt.Sprintf("host/%d/a", process), 100*r.Count()
	return r
}
