package walk

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/finding"
	"github.com/refleak/refleak/analyzer/internal/summary"
	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/naming"
)

// What a function owes for its caller's references shows only in how its paths differ.

// closes reports whether the function is one that ends its receiver's life.
func (w *walker) closes() bool {
	return w.rule().Op == convention.Release || w.fn.Signature.Recv() != nil && naming.Closer(w.fn.Name())
}

// judgeKept decides about references that were taken on the caller's values and left there.
// That is the whole point of a function like Retain. It is a leak if the function goes on
// to work with the value, leaves it to a func that does not release it, or gives the reference
// back on a path that looks the same.
func (w *walker) judgeKept() {
	acquirer := w.rule().Op != convention.NoOp || naming.Acquirer(w.fn.Name())
	for i := range w.exits {
		e := &w.exits[i]
		for _, kept := range e.kept {
			leaks := !acquirer && w.keptByMistake(e, kept)
			if leaks {
				w.reportLeak(kept, e.trail, w.returnNote(e.ret), nil)
			}
			if kept.sym.external() && (leaks || !acquirer && w.fn.Synthetic == "" && len(w.fn.Blocks) > 1) {
				path := kept.sym.entryPath()
				e.outcome.Add(summary.Effect{Path: path, Delta: -e.outcome.Effect(path).Delta, Flags: summary.Shared | summary.Inexact})
			}
		}
	}
}

func (w *walker) keptByMistake(e *exit, kept loss) bool {
	site := kept.taken.site
	switch {
	case !w.settled[site]:
		return w.usedSince[site]
	case !kept.sym.external() || w.settledLike(e, site):
		return true
	case !e.failed:
		return w.enclosed[site]
	}
	keptOnSuccess := slices.ContainsFunc(w.exits, func(other exit) bool {
		return !other.failed && slices.ContainsFunc(other.kept, func(l loss) bool { return l.taken.site == site })
	})
	return !keptOnSuccess
}

// settledLike reports whether another path that ends as e does gave back the reference taken at site.
func (w *walker) settledLike(e *exit, site ssa.Instruction) bool {
	return slices.ContainsFunc(w.exits, func(other exit) bool {
		passed := site.Block().Dominates(other.ret.Block())
		return passed && other.failed == e.failed && !slices.ContainsFunc(other.kept, func(l loss) bool { return l.taken.site == site })
	})
}

// fates sorts the exits by what becomes of the caller's reference at path.
func (w *walker) fates(path summary.Path) (released, stored, dropped []*exit) {
	for i := range w.exits {
		e := &w.exits[i]
		switch effect := e.outcome.Effect(path); {
		case e.outcome.Vacuous(path) || effect.Flags&(summary.Escapes|summary.Sometimes) != 0 || effect.Delta > 0:
		case effect.Delta < 0:
			released = append(released, e)
		case !e.outcome.Aliases(path):
			dropped = append(dropped, e)
		case !slices.ContainsFunc(e.outcome.Bindings, func(b summary.Binding) bool { return b.Of == path && b.Path.InResult() }):
			stored = append(stored, e)
		}
	}
	return released, stored, dropped
}

// judgeParam looks for two paths that the caller cannot tell apart, of which one takes a
// parameter over and the other drops it.
func (w *walker) judgeParam(p *sym) {
	if w.captured(p) {
		w.judgeCaptured(p)
		return
	}
	w.judgeDeposit(p)
	if w.judgePromise(p) || p.counted == nil || p.twinned || w.isReceiver(p) || int(p.n) >= len(w.fn.Params) || w.rule().Origin != "" {
		return
	}
	path := p.entryPath()
	released, stored, dropped := w.fates(path)
	for _, e := range dropped {
		alike := func(other *exit) bool { return !summary.Distinct(&e.outcome, &other.outcome) }
		switch {
		case slices.ContainsFunc(released, alike) && w.fn.Synthetic == "" && (p.handle || w.fn.Parent() == nil && !asksAbout(e, p)):
			w.report(finding.ParamLeak, p.value.Pos(), p, append(pathNotes(e.trail, 0), w.returnNote(e.ret))...)
			return
		case slices.ContainsFunc(released, alike), slices.ContainsFunc(stored, alike) && p.handle && w.fn.Signature.Results().Len() == 0:
			w.markSometimes(path)
			return
		}
	}
}

func (w *walker) isReceiver(p *sym) bool { return p.n == 0 && w.fn.Signature.Recv() != nil }

// asksAbout reports whether the path turns on a function of p alone, which the caller can ask too.
func asksAbout(e *exit, p *sym) bool {
	for turn := range e.trail.all {
		if call, ok := turn.branch.Cond.(*ssa.Call); ok && call.Call.Signature().Recv() == nil && slices.Equal(call.Call.Args, []ssa.Value{p.value}) {
			return true
		}
	}
	return false
}

// judgeDeposit looks for a function without results that puts a parameter, or a reference in
// its fields, where it will be released, but on another path drops it, as a full queue may.
func (w *walker) judgeDeposit(p *sym) {
	if w.fn.Signature.Results().Len() > 0 || w.rule().Origin != "" || w.isReceiver(p) {
		return
	}
	var deposits []summary.Path
	for _, e := range w.exits {
		for _, path := range e.deposited {
			if path.Within(p.entryPath()) && !slices.Contains(deposits, path) {
				deposits = append(deposits, path)
			}
		}
	}
	for _, path := range deposits {
		_, _, dropped := w.fates(path)
		unforeseeable := func(e *exit) bool {
			takesWhole := slices.ContainsFunc(e.outcome.Effects, func(f summary.Effect) bool { return f.Takes() && path.Within(f.Path) })
			return !takesWhole && !e.inspected.Has(int(p.n)) && slices.ContainsFunc(w.exits, func(other exit) bool {
				return slices.Contains(other.deposited, path) && !summary.Distinct(&e.outcome, &other.outcome)
			})
		}
		if slices.ContainsFunc(dropped, unforeseeable) {
			w.markSometimes(path)
		}
	}
}

// judgePromise holds the function to a rule, for it or for the interface method that it
// implements, which says that it consumes p. It reports whether there is such a rule.
// The function's own directives are obeyed from its entry on.
func (w *walker) judgePromise(p *sym) bool {
	promise := w.Program.Promise(w.fn, int(p.n))
	if p.counted == nil || p.twinned || promise.Mode != convention.Consume || w.rule().Directed() {
		return false
	}
	_, _, dropped := w.fates(p.entryPath())
	if i := slices.IndexFunc(dropped, func(e *exit) bool { return !e.failed || promise.When == convention.Always }); i >= 0 {
		detail := &finding.LeakDetail{Value: p.value, Settled: len(dropped) < len(w.exits)}
		notes := append(pathNotes(dropped[i].trail, 0), w.returnNote(dropped[i].ret))
		w.add(finding.Finding{Kind: finding.PromiseBroken, Pos: p.value.Pos(), Type: p.counted, Notes: notes, Leak: detail})
	}
	return true
}

// judgeCaptured looks for a captured reference that a closure, which is its last chance,
// releases on some paths only: it runs once, or gives up on an error.
func (w *walker) judgeCaptured(variable *sym) {
	v := variable.child(summary.Load, nil)
	if v == nil || v.counted == nil {
		return
	}
	released, _, dropped := w.fates(v.entryPath())
	for _, e := range dropped {
		alike := func(other *exit) bool { return !summary.Exclusive(&e.outcome, &other.outcome) }
		if slices.ContainsFunc(released, alike) && w.Program.RunsDetached(w.fn, e.failed) {
			w.markSometimes(v.entryPath())
			return
		}
	}
}

func (w *walker) markSometimes(path summary.Path) {
	for i := range w.exits {
		w.exits[i].outcome.MarkSometimes(path)
	}
}

// judgeCloser reports a Close that fails half way: it has released some fields, so it cannot
// be called again, but not all those that it releases when it succeeds.
func (w *walker) judgeCloser() {
	if !w.closes() {
		return
	}
	for _, done := range w.exits {
		for _, e := range done.outcome.Effects {
			fields := fieldsIn(e.Path)
			if e.Delta >= 0 || done.failed || len(fields) == 0 || !e.Path.Within(summary.Param(0)) {
				continue
			}
			_, _, dropped := w.fates(e.Path)
			for _, early := range dropped {
				halfWay := early.failed && early.outcome.Releases() && early.outcome.Effect(summary.Param(0)).Flags&summary.Escapes == 0
				if halfWay && w.ask(evidence.FieldIsFilled, fields[0]) {
					w.add(finding.Finding{Kind: finding.FieldSkipped, Pos: early.ret.Pos(), Name: summary.FieldName(fields[0]), Notes: pathNotes(early.trail, 0)})
				}
			}
		}
	}
}
