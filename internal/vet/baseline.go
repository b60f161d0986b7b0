package vet

import "github.com/refleak/refleak/internal/baseline"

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

// Subtract drops the findings that b knows, and returns how many those were.
func (r *Result) Subtract(b *baseline.Baseline) int {
	var fresh []Finding
	for i, known := range b.Known(baseline.Vet, r.Leaks()) {
		if !known {
			fresh = append(fresh, r.Findings[i])
		}
	}
	dropped := len(r.Findings) - len(fresh)
	r.Findings = fresh
	return dropped
}
