package outcome

import (
	"slices"

	"github.com/refleak/refleak/internal/rt/report"
)

// dropFixtures removes the references that package initialization or a sync.Once took and
// that are still in reach, along with what they hold, and returns their number.
func dropFixtures(r *report.Report) int64 {
	isRoot := func(s *report.Site) bool { return s.Verdict == report.Held }
	fixtures := map[string]bool{}
	for _, s := range r.Sites {
		for _, t := range s.Traces {
			if isRoot(&s) && slices.ContainsFunc(t.Stack, report.IsSetUp) {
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
