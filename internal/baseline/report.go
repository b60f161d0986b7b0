package baseline

import (
	"fmt"
	"slices"

	"github.com/refleak/refleak/internal/report"
)

// Leaks describes the findings of r, for Update.
func Leaks(r report.Report) []Leak {
	leaks, _ := describe(r)
	return leaks
}

// describe returns a leak for each line, type and caller among r's findings,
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
			l.Caller = ""
			if stack := report.OwnFrames(t.Stack); len(stack) > 1 {
				l.Caller = stack[1].Function
			}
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
	before := r.Count()
	r = report.Select(r, func(_ *report.Site, t *report.Trace) int64 {
		i, ok := belongs[t]
		switch {
		case !ok || entries[i] == nil:
			return t.Count
		case entries[i].Count == 0 || !r.Final:
			return 0
		}
		known := min(t.Count, allowed[entries[i]])
		allowed[entries[i]] -= known
		return t.Count - known
	})
	if hidden := before - r.Count(); hidden > 0 {
		r.Notes = append(slices.Clip(r.Notes), fmt.Sprintf("the baseline hides %s of known leaks", report.Plural(hidden, "reference")))
	}
	return r
}
