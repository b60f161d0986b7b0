package report

import "strings"

// An Origin is a line and a type: what stays the same about a site from one
// report to the next, while its verdict may change.
type Origin struct {
	Frame
	Type string
}

// OriginOf returns the origin of s.
func OriginOf(s *Site) Origin { return Origin{Portable(s.Frame), s.Type} }

// A Total is all the references of one origin.
type Total struct {
	Frame
	Type string `json:"type"`
	// Verdict is the worst among them.
	Verdict Verdict `json:"verdict"`
	Count   int64   `json:"count"`
	// Leaked counts those that are findings.
	Leaked int64 `json:"leaked,omitempty"`

	byVerdict [len(verdicts)]int64
}

// Totals adds up r's sites by origin, worst first.
func Totals(r Report) []Total {
	var totals []Total
	index := map[Origin]int{}
	for i := range r.Sites {
		s := &r.Sites[i]
		at, ok := index[OriginOf(s)]
		if !ok {
			at, index[OriginOf(s)] = len(totals), len(totals)
			totals = append(totals, Total{Frame: s.Frame, Type: s.Type, Verdict: s.Verdict})
		}
		totals[at].Count += s.Count
		totals[at].byVerdict[s.Verdict.rank()] += s.Count
		if IsFinding(&r, s) {
			totals[at].Leaked += s.Count
		}
	}
	return totals
}

// Mixed reports whether t's references differ in their verdicts.
func (t Total) Mixed() bool { return t.byVerdict[t.Verdict.rank()] != t.Count }

// Breakdown is the verdict of t's references, or if they differ a list such
// as "2 lost, 40 held".
func (t Total) Breakdown() string {
	if !t.Mixed() {
		return string(t.Verdict)
	}
	var parts []string
	for rank, n := range t.byVerdict {
		if n > 0 {
			parts = append(parts, Number(n)+" "+string(verdicts[rank]))
		}
	}
	return strings.Join(parts, ", ")
}

// Origin returns the origin that t is the total of.
func (t Total) Origin() Origin { return Origin{Portable(t.Frame), t.Type} }

// String names t's origin, safely for a terminal.
func (t Total) String() string { return Printable(t.Type) + " at " + named(t.Frame) }
