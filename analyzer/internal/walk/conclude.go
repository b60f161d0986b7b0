package walk

import (
	"cmp"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/finding"
	"github.com/refleak/refleak/analyzer/internal/program"
	"github.com/refleak/refleak/analyzer/internal/summary"
	"github.com/refleak/refleak/internal/convention"
)

// maxExits bounds the returning paths that are compared with each other.
const maxExits = 128

// conclude compares the function's paths, and returns its summary.
func (w *walker) conclude() *summary.Summary {
	s := &summary.Summary{Writes: w.writes, Gives: w.concludeHandovers()}
	w.judgeKept()
	w.exits = w.distinctExits()
	if len(w.exits) == 0 && !w.mayReturn() {
		return s
	}
	if len(w.exits) == 0 || len(w.exits) > maxExits {
		w.skipped = w.skipped || len(w.exits) > 0
		s.Writes = ^summary.Bits(0)
		s.Outcomes = []summary.Outcome{summary.EscapeAll(len(w.params))}
		return s
	}
	for i := range w.params {
		w.judgeParam(i)
	}
	w.blurDeepReleases()
	for _, e := range w.exits {
		s.Outcomes = append(s.Outcomes, e.outcome)
	}
	s.Outcomes = summary.Reduce(s.Outcomes)
	return s
}

// mayReturn reports whether a function in which no path returned could still do so.
func (w *walker) mayReturn() bool {
	return w.skipped || slices.ContainsFunc(w.graph.Order, func(b *ssa.BasicBlock) bool { return w.graph.Loop(b) != nil })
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
	given := map[int]summary.Bits{}
	for key, h := range w.handovers {
		if loans[key.site] {
			continue
		}
		for _, field := range h.fields {
			w.Ledger.Note(evidence.Filled, field, h.pos)
		}
		if h.channel != "" {
			w.Ledger.Note(evidence.Sent, h.channel, h.pos)
		}
		if h.gift.Args != 0 {
			given[h.gift.Param] |= h.gift.Args
		}
		if h.unknown != nil {
			w.add(*h.unknown)
		}
	}
	for _, i := range slices.Sorted(maps.Keys(given)) {
		gifts = append(gifts, summary.Gift{Param: i, Args: given[i]})
	}
	return gifts
}

// closes reports whether the function is one that ends its receiver's life.
func (w *walker) closes() bool {
	return w.rule().Op == convention.Release || w.fn.Signature.Recv() != nil && program.NamesCloser(w.fn.Name())
}

// judgeKept decides about references that were taken on the caller's values and left there.
// That is the whole point of a function like Retain. It is a leak if the function goes on
// to work with the value, or gives the reference back on a path that looks the same.
func (w *walker) judgeKept() {
	acquirer := w.rule().Op != convention.NoOp || program.NamesAcquirer(w.fn.Name())
	for i := range w.exits {
		e := &w.exits[i]
		for _, kept := range e.kept {
			site := kept.taken.site
			keptOnSuccess := slices.ContainsFunc(w.exits, func(other exit) bool {
				return !other.failed && slices.ContainsFunc(other.kept, func(l loss) bool { return l.taken.site == site })
			})
			leaks := !acquirer && (w.usedSince[site] && !w.settled[site] || w.settled[site] && e.failed && !keptOnSuccess)
			if leaks = leaks || !acquirer && w.settled[site] && w.settledLike(e, site); leaks {
				w.reportLeak(kept, e.trail, w.returnNote(e.ret), nil)
			}
			if kept.sym.external() && (leaks || !acquirer && w.fn.Synthetic == "" && len(w.fn.Blocks) > 1) {
				e.outcome.Effects = append(e.outcome.Effects, summary.Effect{Path: kept.sym.entryPath(), Delta: -e.outcome.Effect(kept.sym.entryPath()).Delta, Flags: summary.Shared | summary.Inexact})
				e.outcome.Sort()
			}
		}
	}
}

// settledLike reports whether another path that ends as e does gave back the reference taken at site.
func (w *walker) settledLike(e *exit, site ssa.Instruction) bool {
	return slices.ContainsFunc(w.exits, func(other exit) bool {
		passed := site.Block().Dominates(other.ret.Block())
		return passed && other.failed == e.failed && !slices.ContainsFunc(other.kept, func(l loss) bool { return l.taken.site == site })
	})
}

// judgeParam looks for two paths that the caller cannot tell apart, of which one takes the
// i'th parameter over and the other drops it.
func (w *walker) judgeParam(i int) {
	p, path := w.params[i], summary.Param(i)
	if p.counted == nil || i >= len(w.fn.Params) || i == 0 && w.fn.Signature.Recv() != nil || w.rule().Origin != "" {
		return
	}
	var released, stored, dropped []*exit
	for j := range w.exits {
		e := &w.exits[j]
		switch effect := e.outcome.Effect(path); {
		case e.outcome.Vacuous(path) || effect.Flags&summary.Escapes != 0 || effect.Delta > 0:
		case effect.Delta < 0:
			released = append(released, e)
		case slices.ContainsFunc(e.outcome.Bindings, func(b summary.Binding) bool { return b.Of == path && !b.Path.InResult() }):
			stored = append(stored, e)
		case !slices.ContainsFunc(e.outcome.Bindings, func(b summary.Binding) bool { return b.Of == path }):
			dropped = append(dropped, e)
		}
	}
	for _, e := range dropped {
		alike := func(other *exit) bool { return !summary.Distinct(&e.outcome, &other.outcome) }
		switch {
		case slices.ContainsFunc(released, alike) && w.fn.Synthetic == "":
			w.report(finding.ParamLeak, p.value.Pos(), p, append(pathNotes(e.trail, 0), w.returnNote(e.ret))...)
			return
		case slices.ContainsFunc(released, alike), slices.ContainsFunc(stored, alike) && p.handle && w.fn.Signature.Results().Len() == 0:
			w.markSometimes(path)
			return
		}
	}
}

func (w *walker) markSometimes(path summary.Path) {
	for i := range w.exits {
		o := &w.exits[i].outcome
		o.Effects = slices.DeleteFunc(o.Effects, func(e summary.Effect) bool { return e.Path == path })
		o.Effects = append(o.Effects, summary.Effect{Path: path, Flags: summary.Sometimes})
		for j, b := range o.Bindings {
			if b.Of == path {
				o.Bindings[j] = summary.Binding{Path: b.Path, Flags: summary.Escapes}
			}
		}
		o.Sort()
	}
}

// blurDeepReleases stops callers from counting on the paths that skip the release of a
// field. Those hang on the state of the struct, such as a closed flag, which callers do not follow.
func (w *walker) blurDeepReleases() {
	released := map[summary.Path]bool{}
	for _, e := range w.exits {
		for _, effect := range e.outcome.Effects {
			if i, _ := effect.Path.Root(); effect.Takes() && len(fieldsIn(effect.Path)) > 0 && !w.captured(w.params[i]) && !program.IsStruct(w.params[i].value.Type()) {
				released[effect.Path] = true
			}
		}
	}
	for i := range w.exits {
		o := &w.exits[i].outcome
		var blurred []summary.Effect
		for path := range released {
			if !o.Effect(path).Takes() && !o.Vacuous(path) {
				blurred = append(blurred, summary.Effect{Path: path, Flags: summary.Escapes})
			}
		}
		o.Effects = append(o.Effects, blurred...)
		o.Sort()
	}
}

// findings returns what the walk found, in source order.
func (w *walker) findings() []finding.Finding {
	if w.skipped {
		w.add(finding.Finding{Kind: finding.TooComplex, Pos: w.fn.Pos()})
	}
	found := make([]finding.Finding, 0, len(w.found))
	for _, f := range w.found {
		if f.Leak != nil {
			w.completeLeak(f)
		}
		found = append(found, *f)
	}
	slices.SortFunc(found, func(a, b finding.Finding) int { return cmp.Or(cmp.Compare(a.Pos, b.Pos), cmp.Compare(a.Kind, b.Kind)) })
	return found
}
