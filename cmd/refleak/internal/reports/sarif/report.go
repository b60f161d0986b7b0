package sarif

import (
	"fmt"
	"strings"

	"github.com/refleak/refleak/internal/rt/report"
)

// FromReport returns the findings of r as a log.
func FromReport(r report.Report) Log {
	log := Log{Notes: r.Notes, Unchecked: report.Unchecked(r), Rules: []Rule{
		{string(report.Overreleased), "A count was released once too often.", Error},
		{string(report.UseAfterRelease), report.UseAfterRelease.Meaning(), Error},
		{string(report.Lost), "A reference was dropped without being released.", Error},
		{string(report.Cycle), "Objects hold only each other, and can never be released.", Error},
		{string(report.Growing), "Old references from one line keep piling up.", Warning},
		{string(report.Held), "A reference was still held at exit, or at the end of a test.", Warning},
	}}
	sources := report.NewSources(r)
	place := func(f report.Frame, message string) Place {
		return Place{File: sources.Path(f), Line: f.Line, Function: f.Function, Message: report.Printable(message)}
	}
	for _, e := range report.Fold(r) {
		if !e.Finding {
			continue
		}
		result := Result{Rule: string(e.Verdict), Place: place(e.Frame, describe(e))}
		for _, f := range e.Cycle {
			if f != e.Frame {
				result.Related = append(result.Related, place(f, "part of the cycle"))
			}
		}
		for _, s := range e.Children {
			result.Related = append(result.Related, place(s.Frame, "holds "+references(s)+" taken here"))
		}
		if len(e.Traces) > 0 {
			for _, f := range e.Traces[0].Stack {
				result.Stack = append(result.Stack, place(f, ""))
			}
		}
		log.Results = append(log.Results, result)
	}
	return log
}

func describe(e report.Entry) string {
	where := "taken here"
	switch {
	case e.Verdict == report.Overreleased:
		where = "released here"
	case e.Verdict == report.UseAfterRelease:
		where = "used here"
	case e.Likely:
		where = "likely taken here"
	}
	if tests := report.Tests(e.Site); len(tests) > 0 {
		where += " (" + strings.Join(tests[:min(len(tests), 3)], ", ") + ")"
	}
	return fmt.Sprintf("%s: %s, %s: %s.", e.Verdict, references(e.Site), where, e.Advice())
}

func references(s *report.Site) string {
	return report.Plural(s.Count, "reference") + " to " + s.Type
}
