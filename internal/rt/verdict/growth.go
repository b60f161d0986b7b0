package verdict

import (
	"slices"
	"time"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/rt/resource"
)

// A siteKey says whose references make one trend: a line's, for handles. All the callers of Retain
// or of a constructor share a line, and those who leak nothing must not be accused, so the rest go by stack.
type siteKey struct {
	report.Frame
	stack callstack.ID
	typ   string
}

func trendKeyOf(kind resource.Kind, stack callstack.ID, typ string) siteKey {
	if kind == resource.Handle {
		return siteKey{Frame: stack.Site(), typ: typ}
	}
	return siteKey{stack: stack, typ: typ}
}

func (ref *reference) trendKey() siteKey { return trendKeyOf(ref.kind, ref.stack, ref.typ) }

type trends struct {
	sites map[siteKey]*trend
}

// look counts each site's references.
func (ts *trends) look(age time.Duration) {
	now := goruntime.Nanotime()
	type stackKey struct {
		stack callstack.ID
		typ   string
		kind  resource.Kind
	}
	byStack := map[stackKey]level{}
	eachLive(nil, func(ref *reference, _ fate) {
		key := stackKey{ref.stack, ref.typ, ref.kind}
		l := byStack[key]
		if l.all += ref.count; now-ref.born >= int64(age) {
			l.old += ref.count
		}
		byStack[key] = l
	})
	bySite := map[siteKey]level{}
	for k, l := range byStack {
		key := trendKeyOf(k.kind, k.stack, k.typ)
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
	t := ts.sites[ref.trendKey()]
	return t != nil && t.growing
}

// refold notes which growing sites have most of their references inside the
// objects of another.
func (ts *trends) refold(holders holders) {
	inside, roots := map[*trend]int64{}, map[*trend]*root{}
	if len(holders) > 0 {
		eachLive(holders, func(ref *reference, f fate) {
			holder := f.holder
			t := ts.sites[ref.trendKey()]
			if holder != nil && holder.stack != ref.stack && (ref.kind != resource.Handle || holder.stack.Site() != ref.stack.Site()) {
				inside[t] += ref.count
				roots[t] = holder
			} else {
				inside[t] -= ref.count
			}
		})
	}
	for _, t := range ts.sites {
		if t.root = nil; t.growing && inside[t] > 0 {
			t.root = roots[t]
		}
	}
}

// apply turns a held site into a growing one, or into one that follows from it.
func (ts *trends) apply(s *report.Site, key siteKey) {
	switch t := ts.sites[key]; {
	case s.Verdict != report.Held || t == nil || !t.growing:
	case t.root != nil:
		s.Verdict, s.Root, s.Traces[0].HeldBy = report.Indirect, new(t.root.stack.Site()), ""
		if t.root.counted {
			s.Traces[0].RootStack = slices.Clone(t.root.stack.Frames())
		}
	default:
		s.Verdict = report.Growing
	}
}
