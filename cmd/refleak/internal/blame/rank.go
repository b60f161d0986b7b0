package blame

import (
	"slices"

	"github.com/refleak/refleak/internal/rt/report"
)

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
