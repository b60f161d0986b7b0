package vet

import (
	"strings"

	"github.com/refleak/refleak/cmd/refleak/internal/reports/baseline"
	"github.com/refleak/refleak/internal/rt/report"
)

// Leaks describes the findings as a baseline does.
func (r *Result) Leaks() []baseline.Leak {
	leaks := make([]baseline.Leak, len(r.Findings))
	for i, f := range r.Findings {
		leaks[i] = baseline.Leak{Package: strings.TrimSuffix(f.Package, "_test"), Function: f.Function, Kind: f.Category, Code: f.Code, Line: f.Line}
		if f.Function == "" {
			leaks[i].Function = f.Package
		}
		if f.Code == "" {
			leaks[i].Code = f.Message
		}
	}
	return leaks
}

// Without returns the result less the findings that b knows, and how many those were. A nil b knows none.
func (r *Result) Without(b *baseline.Baseline) (fresh *Result, hidden int) {
	if b == nil {
		return r, 0
	}
	fresh = new(*r)
	fresh.Findings = nil
	matches, _ := b.Known(baseline.Vet, r.Leaks(), r.Packages)
	for i, known := range matches {
		if !known {
			fresh.Findings = append(fresh.Findings, r.Findings[i])
		}
	}
	return fresh, len(r.Findings) - len(fresh.Findings)
}

// Gone says which findings that b knows in the result's packages did not occur, if any. A nil b knows none.
func (r *Result) Gone(b *baseline.Baseline) string {
	if b == nil {
		return ""
	}
	if _, gone := b.Known(baseline.Vet, r.Leaks(), r.Packages); len(gone) > 0 {
		return "; " + report.Printable(baseline.Gone(gone))
	}
	return ""
}
