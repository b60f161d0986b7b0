package report_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/internal/rt/report"
)

func rawSite(v report.Verdict, functions ...string) report.Site {
	var stack []report.Frame
	for _, function := range functions {
		stack = append(stack, report.Frame{Function: function, File: "a.go", Line: 1})
	}
	return report.Site{Frame: stack[0], Type: "T", Verdict: v, Likely: true, Traces: []report.Trace{{Stack: stack, Count: 1}}}
}

func TestPresentGoesByWhatTheBuildNoted(t *testing.T) {
	const retain, build = "example.com/pool%2ev2.(*Buffer[...]).Retain", "example.com/pool%2ev2.New"
	child := rawSite(report.Indirect, build, "main.fill")
	child.Traces[0].RootStack = rawSite(report.Lost, retain, "main.serve").Traces[0].Stack
	child.Root = &child.Traces[0].RootStack[0]
	keepable := rawSite(report.Held, "main.cache", "main.init")
	keepable.Keepable = true
	raw := report.Report{
		Tracked: 9,
		Build: &report.Build{
			Relays: map[string][]string{"example.com/pool.v2": {"Buffer.Retain", "New"}}, Far: []string{"example.com/far"},
			Unchecked: []string{"a gap"}, UsesPools: true,
		},
		Sites: report.Group([]report.Site{
			rawSite(report.Lost, retain, "main.serve"), rawSite(report.Lost, retain, build, "main.load", "main.main"), child, keepable,
			rawSite(report.Held, build, "main.init"), rawSite(report.Lost, "example.com/far.own", "main.main"),
		}),
	}
	r := report.Present(raw)
	var got []string
	for _, s := range r.Sites {
		if got = append(got, fmt.Sprint(s.Verdict, " ", s.Function)); s.Root != nil {
			got[len(got)-1] += " under " + s.Root.Function
		}
	}
	assert.ElementsMatch(t, []string{"lost main.serve", "lost main.load", "indirect main.fill under main.serve", "held main.cache"}, got)
	assert.Equal(t, []string{"a gap"}, r.Unchecked)
	assert.Len(t, r.Notes, 2, "of the fixture and the far package")
	assert.Equal(t, r, report.Present(r), "it is raw no more")
	assert.EqualValues(t, 6, raw.Count(), "the raw report stays as it was")
}

func TestThePoolsOfFarPackagesAreNoAllClear(t *testing.T) {
	r := report.Report{Tracked: 5, Kinds: map[string]int64{report.Pools: 5}, Build: &report.Build{}}
	assert.Equal(t, report.NotChecked, report.AnswerOf(report.Present(r)))
	r.Build.UsesPools = true
	assert.Equal(t, report.Clean, report.AnswerOf(report.Present(r)))
}
