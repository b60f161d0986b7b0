package reporttest

import "github.com/refleak/refleak/internal/rt/report"

// TossUp returns a report of two packages with a leaked count that has every kind of evidence.
func TossUp() report.Report {
	at := func(line int) []report.Frame {
		return []report.Frame{{Function: "p.Send", File: "/src/send.go", Line: line}}
	}
	r := Of(report.Site{Frame: at(8)[0], Type: "*p.Buf", Verdict: report.Lost, Likely: true, Traces: []report.Trace{{
		Stack: at(8), Count: 1, Candidates: at(9), Explained: true, Lack: report.Lack{Omissions: 1}, Steady: true, Field: "p.Queue.head",
		Clues:   []report.Clue{{Text: "it was passed on", At: at(12)[0]}},
		History: []report.Change{{Delta: 1, Stack: at(8), Unreleased: 1}, {Delta: 2, Stack: at(9), Held: 1}, {Delta: -1, Stack: at(10), Undoes: 2}},
	}}})
	r.Packages, r.Repeats = []string{"p", "q"}, 3
	return r
}
