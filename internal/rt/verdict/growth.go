package verdict

import (
	"time"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/report"
)

type siteKey struct {
	report.Frame
	typ string
}

type trends struct {
	sites map[siteKey]*trend
}

// look counts each site's references.
func (ts *trends) look(age time.Duration) {
	now := goruntime.Nanotime()
	type stackKey struct {
		stack callstack.ID
		typ   string
	}
	byStack := map[stackKey]level{}
	eachLive(nil, func(ref *reference, _ fate) {
		key := stackKey{ref.stack, ref.typ}
		l := byStack[key]
		if l.all += ref.count; now-ref.born >= int64(age) {
			l.old += ref.count
		}
		byStack[key] = l
	})
	bySite := map[siteKey]level{}
	for k, l := range byStack {
		key := siteKey{k.stack.Site(), k.typ}
		bySite[key] = level{now, bySite[key].old + l.old, bySite[key].all + l.all}
	}
	sites := make(map[siteKey]*trend, len(bySite))
	for key, l := range bySite {
		if sites[key] = ts.sites[key]; sites[key] == nil {
			sites[key] = new(trend)
		}
		sites[key].observe(l)
	}
	ts.sites = sites
}

func (ts *trends) growing(ref *reference) bool {
	t := ts.sites[siteKey{ref.stack.Site(), ref.typ}]
	return t != nil && t.growing
}

// refold notes which growing sites have most of their references inside the
// objects of another.
func (ts *trends) refold(holders holders) {
	inside, roots := map[*trend]int64{}, map[*trend]report.Frame{}
	if len(holders) > 0 {
		eachLive(holders, func(ref *reference, f fate) {
			holder := f.holder
			t := ts.sites[siteKey{ref.stack.Site(), ref.typ}]
			if holder != nil && holder.stack.Site() != ref.stack.Site() {
				inside[t] += ref.count
				roots[t] = holder.stack.Site()
			} else {
				inside[t] -= ref.count
			}
		})
	}
	for _, t := range ts.sites {
		if t.root = nil; t.growing && inside[t] > 0 {
			t.root = new(roots[t])
		}
	}
}

// apply turns a held site into a growing one, or into one that follows from it.
func (ts *trends) apply(s *report.Site) {
	switch t := ts.sites[siteKey{s.Frame, s.Type}]; {
	case s.Verdict != report.Held || t == nil || !t.growing:
	case t.root != nil:
		s.Verdict, s.Root = report.Indirect, new(*t.root)
	default:
		s.Verdict = report.Growing
	}
}
