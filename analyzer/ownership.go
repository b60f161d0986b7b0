package analyzer

import (
	"go/types"

	"github.com/refleak/refleak/analyzer/internal/summary"
	"github.com/refleak/refleak/internal/ownership"
)

// ownershipOf returns the summaries in the form that refleak run and refleak test
// ask for. The other drivers never do, so the work is put off until then.
func ownershipOf(summaries map[*types.Func]*summary.Summary) ownership.Summaries {
	return func() map[string]*ownership.Summary {
		byName := make(map[string]*ownership.Summary, len(summaries))
		for fn, s := range summaries {
			joined := new(ownership.Summary)
			for _, o := range s.Outcomes {
				addOutcome(joined, &o)
			}
			byName[fn.FullName()] = joined
		}
		return byName
	}
}

func addOutcome(s *ownership.Summary, o *summary.Outcome) {
	for _, e := range o.Effects {
		switch {
		case e.Delta > 0:
			s.Acquires = append(s.Acquires, placeAt(e.Path))
		case e.Delta < 0:
			s.Releases = append(s.Releases, placeAt(e.Path))
		case e.Takes() && !e.IsLoan():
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
