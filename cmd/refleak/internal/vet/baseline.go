package vet

import "github.com/refleak/refleak/cmd/refleak/internal/reports/baseline"

// Leaks describes the findings as a baseline does.
func (r *Result) Leaks() []baseline.Leak {
	leaks := make([]baseline.Leak, len(r.Findings))
	for i, f := range r.Findings {
		leaks[i] = baseline.Leak{Function: f.Function, Kind: f.Category, Code: f.Code, Line: f.Line}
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
	fresh = &Result{Packages: r.Packages, editable: r.editable}
	for i, known := range b.Known(baseline.Vet, r.Leaks()) {
		if !known {
			fresh.Findings = append(fresh.Findings, r.Findings[i])
		}
	}
	return fresh, len(r.Findings) - len(fresh.Findings)
}
