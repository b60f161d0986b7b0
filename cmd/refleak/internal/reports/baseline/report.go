package baseline

import (
	"strings"

	"github.com/refleak/refleak/internal/rt/report"
)

// Leaks describes the findings of r, for Update.
func Leaks(r report.Report) []Leak {
	leaks, _ := describe(r)
	return leaks
}

// describe returns a leak for each line, type and path among r's findings,
// and the index of the leak that each of their traces belongs to.
func describe(r report.Report) ([]Leak, map[*report.Trace]int) {
	var leaks []Leak
	index := map[Leak]int{}
	belongs := map[*report.Trace]int{}
	sources := report.NewSources(r)
	for _, s := range r.Findings() {
		l := Leak{Function: s.Function, Kind: s.Type, Line: s.Line}
		if source := sources.File(s.Frame); source != nil && !source.Newer {
			l.Code = source.Line(s.Line)
		}
		for j, t := range s.Traces {
			l.Via = via(t.Stack)
			l = l.normal()
			i, ok := index[l]
			if !ok {
				i, index[l] = len(leaks), len(leaks)
				leaks = append(leaks, l)
			}
			belongs[&s.Traces[j]] = i
			// A count's new leak often lands on the line of an old one, and only
			// the number tells. In a running service the number means nothing.
			if s.Likely && r.Final {
				leaks[i].Count += t.Count
			}
		}
	}
	return leaks, belongs
}

// Apply returns r without the known leaks and what they hold, and with a note
// that says so.
func (b *Baseline) Apply(r report.Report) report.Report {
	leaks, belongs := describe(r)
	entries := b.match(Runtime, leaks)
	allowed := map[*Leak]int64{}
	for _, e := range entries {
		if e != nil {
			allowed[e] = e.Count
		}
	}
	left := map[*report.Trace]int64{}
	// settle takes the known references off s, and reports whether any are new.
	settle := func(s *report.Site) (isNew bool) {
		for j := range s.Traces {
			t := &s.Traces[j]
			left[t] = t.Count
			if i, ok := belongs[t]; ok && entries[i] != nil {
				known := t.Count
				if e := entries[i]; e.Count > 0 && r.Final {
					known = min(known, allowed[e])
					allowed[e] -= known
				}
				left[t] -= known
			}
			isNew = isNew || left[t] > 0
		}
		return isNew
	}
	for _, e := range report.Fold(r) {
		isNew := settle(e.Site)
		for _, s := range e.Partners {
			isNew = settle(s) || isNew
		}
		if isNew {
			for _, s := range e.Children {
				settle(s)
			}
		}
	}
	return report.Select(r, "the baseline hides", func(_ *report.Site, t *report.Trace) int64 { return left[t] })
}

func via(stack []report.Frame) string {
	var callers []string
	for i, f := range report.OwnFrames(stack) {
		if i > 0 && i <= viaDepth {
			callers = append(callers, report.ShortFunction(f.Function))
		}
	}
	return strings.Join(callers, viaSeparator)
}
