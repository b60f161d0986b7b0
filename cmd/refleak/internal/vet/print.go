package vet

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/refleak/refleak/cmd/refleak/internal/reports/output"
	"github.com/refleak/refleak/cmd/refleak/internal/reports/sarif"
	"github.com/refleak/refleak/internal/rt/format/jsonreport"
	"github.com/refleak/refleak/internal/rt/report"
)

// WriteText writes the findings as compilers do, so that editors can jump to them.
func (r *Result) WriteText(w io.Writer) error {
	bold, faint, reset := "", "", ""
	if output.Color(w) {
		bold, faint, reset = "\x1b[1m", "\x1b[2m", "\x1b[0m"
	}
	out := bufio.NewWriter(w)
	for _, f := range r.Findings {
		fmt.Fprintf(out, "%s%s: %s%s [%s]\n", bold, f.Position(), report.Printable(f.Message), reset, f.Category)
		if f.Code != "" {
			fmt.Fprintf(out, "  %s%d |%s %s\n", faint, f.Line, reset, report.Printable(fmt.Sprintf("%.200s", f.Code)))
		}
		for _, related := range f.Related {
			fmt.Fprintf(out, "  %s%s:%s %s\n", faint, related.Position(), reset, report.Printable(related.Message))
		}
		if f.Fix != nil {
			fmt.Fprintf(out, "  %sfix:%s %s\n", faint, reset, report.Printable(f.Fix.Message))
		}
		fmt.Fprintln(out)
	}
	return out.Flush()
}

// Position returns "file:line:column", relative to the current folder if the file lies below it.
func (p Place) Position() string {
	name := p.File
	if dir, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(dir, name); err == nil && filepath.IsLocal(rel) {
			name = rel
		}
	}
	if p.Column == 0 {
		return fmt.Sprintf("%s:%d", report.Printable(name), p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", report.Printable(name), p.Line, p.Column)
}

// WriteJSON writes one object, with the number of packages and the list of findings.
func (r *Result) WriteJSON(w io.Writer) error {
	return jsonreport.Encode(w, struct {
		Packages int       `json:"packages"`
		Findings []Finding `json:"findings"`
	}{len(r.Packages), append([]Finding{}, r.Findings...)})
}

// WriteSARIF writes the findings for a code scanning service, with a rule for each category.
func (r *Result) WriteSARIF(w io.Writer) error {
	var log sarif.Log
	for _, f := range r.Findings {
		if !slices.ContainsFunc(log.Rules, func(rule sarif.Rule) bool { return rule.ID == f.Category }) {
			log.Rules = append(log.Rules, ruleOf(f.Category))
		}
		result := sarif.Result{Rule: f.Category, Place: f.sarif()}
		result.Function = f.Function
		for _, related := range f.Related {
			result.Related = append(result.Related, related.sarif())
		}
		log.Results = append(log.Results, result)
	}
	return log.Write(w)
}

func (p Place) sarif() sarif.Place {
	return sarif.Place{File: p.File, Line: p.Line, Column: p.Column, Message: p.Message}
}
