package analyzer

import (
	"reflect"

	"golang.org/x/tools/go/analysis"

	"github.com/refleak/refleak/analyzer/internal/summary"
	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/ownership"
)

// Summarizer is the part of [Analyzer] that works out what each function does with references.
// It reports nothing. Refleak run and refleak test use it to choose the line of a leak, and no
// other driver should: the two have the same facts, so they cannot run together.
var Summarizer = &analysis.Analyzer{
	Name:       "refleaksummaries",
	Doc:        "work out what each function does with references",
	Requires:   []*analysis.Analyzer{convention.Analyzer},
	FactTypes:  Analyzer.FactTypes,
	ResultType: reflect.TypeFor[ownership.Summaries](),
	Run: func(pass *analysis.Pass) (any, error) {
		byName := ownership.Summaries{}
		for fn, s := range summarize(pass, pass.ResultOf[convention.Analyzer].(*convention.Set)).Summaries {
			joined := new(ownership.Summary)
			for _, o := range s.Outcomes {
				addOutcome(joined, &o)
			}
			byName[fn.FullName()] = joined
		}
		return byName, nil
	},
}

func addOutcome(s *ownership.Summary, o *summary.Outcome) {
	for _, e := range o.Effects {
		switch {
		case e.Delta > 0:
			s.Acquires = append(s.Acquires, placeAt(e.Path))
		case e.Delta < 0:
			s.Releases = append(s.Releases, placeAt(e.Path))
		case e.Takes(): // or lends it to an interface method, which is only assumed to borrow
			s.Escapes = append(s.Escapes, placeAt(e.Path))
		}
	}
	for _, b := range o.Bindings {
		switch b.Kind {
		case summary.Owned:
			if !b.Assumes.IsOpen() {
				s.Owned = append(s.Owned, placeAt(b.Path))
			}
		case summary.Alias, summary.Same:
			retained := o.Effect(b.Of).Delta > 0
			s.Moves = append(s.Moves, ownership.Move{From: placeAt(b.Of), To: placeAt(b.Path), Retained: retained})
			if retained {
				s.Owned = append(s.Owned, placeAt(b.Path))
			}
		}
	}
}

func placeAt(path summary.Path) (p ownership.Place) {
	p.Index, p.Result = path.Root()
	for step := range path.Steps() {
		if summary.IsField(step) {
			p.Fields = append(p.Fields, step)
		}
	}
	return p
}
