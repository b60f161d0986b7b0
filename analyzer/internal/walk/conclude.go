package walk

import (
	"cmp"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/finding"
	"github.com/refleak/refleak/analyzer/internal/summary"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// maxExits bounds the returning paths that are compared with each other.
const maxExits = 128

// conclude compares the function's paths, and returns its summary.
func (w *walker) conclude() *summary.Summary {
	s := &summary.Summary{Writes: w.writes, Gives: w.concludeHandovers()}
	w.judgeKept()
	w.judgeCleared()
	w.favourResults()
	w.oweConstructed()
	for _, e := range w.exits {
		for _, f := range e.filled {
			w.Ledger.Note(evidence.Filled, f.field, f.pos)
		}
	}
	w.exits = w.distinctExits()
	if len(w.exits) == 0 && !w.skipped && !w.looped {
		return s
	}
	if len(w.exits) == 0 || len(w.exits) > maxExits {
		w.skipped = w.skipped || len(w.exits) > 0
		s.Writes = ^summary.Bits(0)
		s.Outcomes = []summary.Outcome{summary.EscapeAll(len(w.params))}
		return s
	}
	for _, p := range w.params {
		w.judgeParam(p)
	}
	w.judgeCloser()
	w.blurDeepReleases()
	w.excuseProvocation()
	for _, e := range w.exits {
		s.Outcomes = append(s.Outcomes, e.outcome)
	}
	s.Outcomes = summary.Reduce(s.Outcomes)
	return s
}

// distinctExits drops the exits that say nothing new, and the conditions of those that differ in nothing else.
func (w *walker) distinctExits() (exits []exit) {
	for _, e := range w.exits {
		if len(exits) > maxExits {
			break
		}
		same := func(other exit) bool {
			return slices.Equal(e.outcome.Effects, other.outcome.Effects) && slices.Equal(e.outcome.Bindings, other.outcome.Bindings) &&
				(len(w.exits) > maxExits || slices.Equal(e.outcome.When, other.outcome.When))
		}
		if i := slices.IndexFunc(exits, same); i >= 0 {
			exits[i].outcome = summary.JoinAll([]summary.Outcome{exits[i].outcome, e.outcome})
		} else {
			exits = append(exits, e)
		}
	}
	return exits
}

// concludeHandovers records what the hand-overs that were no loans show.
func (w *walker) concludeHandovers() (gifts []summary.Gift) {
	loans := map[ssa.Instruction]bool{}
	for key, h := range w.handovers {
		loans[key.site] = loans[key.site] || h.reclaimed
	}
	for key, h := range w.handovers {
		if h.gift.Owned != 0 {
			w.noteTerms(h.gift.Param, h.gift.Owned, !loans[key.site])
		}
		if loans[key.site] {
			continue
		}
		for _, field := range h.fields {
			w.Ledger.Note(evidence.Filled, field, h.pos)
		}
		if sent := cmp.Or(h.channel, h.queue); sent != "" {
			w.Ledger.Note(evidence.Sent, sent, h.pos)
		}
		if h.unknown != nil {
			w.add(*h.unknown)
		}
	}
	for _, i := range slices.Sorted(maps.Keys(w.terms)) {
		t := w.terms[i]
		gifts = append(gifts, summary.Gift{Param: i, Terms: summary.Terms{Owned: t.Owned &^ t.Lent, Lent: t.Lent &^ t.Owned}})
	}
	return gifts
}

func (w *walker) noteTerms(param int, args summary.Bits, owned bool) {
	t := w.terms[param]
	if owned {
		t.Owned |= args
	} else {
		t.Lent |= args
	}
	w.terms[param] = t
}

// blurDeepReleases stops callers from counting on the paths that skip the release of a
// field. Those hang on the state of the struct, such as a closed flag, which callers do not follow.
func (w *walker) blurDeepReleases() {
	released := map[summary.Path]bool{}
	for _, e := range w.exits {
		for _, effect := range e.outcome.Effects {
			if i, _ := effect.Path.Root(); effect.Takes() && len(fieldsIn(effect.Path)) > 0 && !w.captured(w.params[i]) && !typekind.IsStruct(w.params[i].value.Type()) {
				released[effect.Path] = true
			}
		}
	}
	maps.DeleteFunc(released, func(path summary.Path, _ bool) bool {
		return !slices.ContainsFunc(w.exits, func(e exit) bool { return !e.outcome.Effect(path).Takes() && !e.outcome.Vacuous(path) })
	})
	for i := range w.exits {
		o := &w.exits[i].outcome
		var blurred []summary.Effect
		for path := range released {
			if o.Effect(path).Takes() {
				blurred = append(blurred, summary.Effect{Path: path, Flags: summary.Inexact})
			} else if !o.Vacuous(path) {
				blurred = append(blurred, summary.Effect{Path: path, Flags: summary.Escapes})
			}
		}
		o.Add(blurred...)
	}
}

// findings returns what the walk found, in source order.
func (w *walker) findings() []finding.Finding {
	if w.skipped {
		w.add(finding.Finding{Kind: finding.TooComplex, Pos: w.fn.Pos()})
	}
	for _, v := range slices.SortedFunc(maps.Keys(w.piles), byID) {
		if r := w.piles[v]; !v.lends {
			w.report(finding.DeferInLoop, r.deferred, v, takenNote(r))
		}
	}
	found := make([]finding.Finding, 0, len(w.found))
	for _, f := range w.found {
		misuse := f.Kind == finding.DoubleRelease || f.Kind == finding.UseAfterRelease
		if misuse && (w.Program.MeantToPanic(w.fn) || w.Program.Recovers(w.fn) && w.Program.InTest(w.fn)) {
			continue // a test provokes it
		}
		if f.Kind != finding.Leak || w.completeLeak(f) {
			found = append(found, *f)
		}
	}
	slices.SortFunc(found, func(a, b finding.Finding) int { return cmp.Or(cmp.Compare(a.Pos, b.Pos), cmp.Compare(a.Kind, b.Kind)) })
	return found
}
