package outcome

import (
	"slices"

	"github.com/refleak/refleak/internal/report"
)

// dropFixtures removes the reachable references that package initialization
// took, along with what they hold, and returns their number.
func dropFixtures(r *report.Report) int64 {
	key := func(stack []report.Frame) string { return string(report.AppendStack(nil, stack)) }
	fixtures := map[string]bool{}
	for _, s := range r.Sites {
		for _, t := range s.Traces {
			if s.Verdict == report.Held && slices.ContainsFunc(t.Stack, report.IsInit) {
				fixtures[key(t.Stack)] = true
			}
		}
	}
	before := r.Count()
	r.Sites = report.Select(*r, "", func(s *report.Site, t *report.Trace) int64 {
		if s.Verdict == report.Held && fixtures[key(t.Stack)] || s.Verdict == report.Indirect && fixtures[key(t.RootStack)] {
			return 0
		}
		return t.Count
	}).Sites
	return before - r.Count()
}
