package outcome

import (
	"slices"

	"github.com/refleak/refleak/internal/rt/report"
)

// dropFixtures removes the references that package initialization took, along
// with what they hold, and returns their number. Being out of reach proves
// nothing here: the fixture may have been copied, or appended to a table.
func dropFixtures(r *report.Report) int64 {
	isRoot := func(s *report.Site) bool { return s.Verdict == report.Held || s.Verdict == report.Lost }
	fixtures := map[string]bool{}
	for _, s := range r.Sites {
		for _, t := range s.Traces {
			if isRoot(&s) && slices.ContainsFunc(t.Stack, report.IsInit) {
				fixtures[report.StackKey(t.Stack)] = true
			}
		}
	}
	before := r.Count()
	r.Sites = report.Select(*r, "", func(s *report.Site, t *report.Trace) int64 {
		if isRoot(s) && fixtures[report.StackKey(t.Stack)] || s.Verdict == report.Indirect && fixtures[report.StackKey(t.RootStack)] {
			return 0
		}
		return t.Count
	}).Sites
	return before - r.Count()
}
