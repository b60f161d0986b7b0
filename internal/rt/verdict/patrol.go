package verdict

import (
	"slices"
	"time"

	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/report"
)

// Look notes how many references each site has, and how many are older than
// age. It forces no collection, so it can go on while patrols are far apart.
func Look(age time.Duration) {
	state.Lock()
	defer state.Unlock()
	state.trends.look(age)
}

// Patrol is the check of a program that is still running. It returns what no
// earlier patrol has: the references that have died since, and the sites that
// have begun to grow.
func Patrol() report.Report {
	state.Lock()
	defer state.Unlock()
	state.trends.refold(check(state.trends.growing, finalizerPatience))

	now := goruntime.Nanotime()
	groups := state.fresh.all()
	state.fresh = newTally()
	if begun := state.trends.takeUnannounced(); len(begun) > 0 {
		growing := newTally()
		eachLive(nil, func(ref *reference, _ fate) {
			if begun[siteKey{ref.stack.Site(), ref.typ}] {
				growing.add(ref, fate{verdict: report.Held}, now)
			}
		})
		groups = slices.Concat(groups, growing.all())
	}
	return assemble(groups, nil, now)
}

func (ts *trends) takeUnannounced() map[siteKey]bool {
	begun := map[siteKey]bool{}
	for key, t := range ts.sites {
		if t.growing && !t.announced {
			t.announced, begun[key] = true, true
		}
	}
	return begun
}
