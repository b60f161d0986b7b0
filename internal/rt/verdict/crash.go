package verdict

import (
	"strings"

	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/rt/resource"
)

// AfterCrash returns the sites of what another process had in its list when it
// crashed. Its heap is gone, so nothing is known to be lost, or is folded.
func AfterCrash(remains []live.Remains) []report.Site {
	var sites []report.Site
	held := newTally()
	for _, r := range remains {
		h := &live.History{Kind: r.Kind, Type: r.Type, Balance: r.Balance, Changes: r.Changes}
		switch {
		case r.Verdict != report.Held:
			sites = append(sites, misuse(r.Verdict, r.Last.Stack, r.Balance, h))
		case r.Kind == resource.Pair:
			held.add(&reference{kind: r.Kind, stack: r.Last.Stack, typ: r.Type, count: r.Balance}, fate{verdict: report.Held}, 0)
		case r.Kind == resource.Handle:
			_, value, _ := strings.Cut(strings.TrimSuffix(r.Type, "]"), "[")
			held.add(&reference{kind: r.Kind, stack: r.Last.Stack, typ: value, count: 1}, fate{verdict: report.Held}, 0)
		default:
			for _, ref := range owed(nil, h, nil) {
				held.add(&ref, fate{verdict: report.Held}, 0)
			}
		}
	}
	for _, g := range held.all() {
		sites = append(sites, g.site(0))
	}
	return report.Group(sites)
}
