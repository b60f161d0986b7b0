package walk

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/calls"
	"github.com/refleak/refleak/analyzer/internal/program"
	"github.com/refleak/refleak/analyzer/internal/summary"
)

// splitByVerdict returns a path for each value of a bool or an error that is returned untested,
// if it decides what the function gives away, as in "v, ok := m[k]; return v.Get(), ok".
func (w *walker) splitByVerdict(st *state, ret *ssa.Return) []*state {
	for i, result := range ret.Results {
		t, verdict := result.Type(), w.eval(st, result)
		switch {
		case !program.IsBool(t) && !program.IsError(t), verdict.kind != comparison && len(verdict.guarded) == 0:
			continue
		case program.IsError(t) && i == len(ret.Results)-1 && slices.ContainsFunc(ret.Results, func(v ssa.Value) bool { return w.Program.Shape(v.Type()).Carries }):
			continue // callers take the results before an error to be void
		}
		no, yes := w.fork(st), w.fork(st)
		if w.assume(no, verdict, calls.Verdict(t, false)) && w.assume(yes, verdict, calls.Verdict(t, true)) && w.atStake(no, ret) != w.atStake(yes, ret) {
			return []*state{yes, no}
		}
	}
	return []*state{st}
}

// atStake counts the references that a path holds, and the results that may be references.
func (w *walker) atStake(st *state, ret *ssa.Return) (n int) {
	for _, r := range st.refs {
		n += max(r.count, 0)
	}
	for _, result := range ret.Results {
		if v := w.eval(st, result); v.holds && !w.isNil(st, v) {
			n++
		}
	}
	return n
}

// favourResults settles who owns a new object that is both stored and returned. If another
// path gives the caller a reference, as a get-or-create does, so does this one.
func (w *walker) favourResults() {
	for i := range w.fn.Signature.Results().Len() {
		path := summary.Result(i)
		if !slices.ContainsFunc(w.exits, func(e exit) bool {
			b, _ := e.outcome.Binding(path)
			return b.Kind == summary.Owned && b.Flags&summary.Handle == 0
		}) {
			continue
		}
		for k := range w.exits {
			e := &w.exits[k]
			result, _ := e.outcome.Binding(path)
			if stored, _ := e.outcome.Binding(result.Of); result.Kind != summary.Same || stored.Kind != summary.Owned || stored.Path.InResult() {
				continue
			}
			e.filled = slices.DeleteFunc(e.filled, func(f filling) bool { return f.path == result.Of })
			for j, b := range e.outcome.Bindings {
				switch b.Path {
				case path:
					e.outcome.Bindings[j] = summary.Binding{Path: path, Kind: summary.Owned, Range: b.Range, Flags: summary.Shared | summary.Inexact}
				case result.Of:
					e.outcome.Bindings[j] = summary.Binding{Path: b.Path, Range: b.Range, Flags: summary.Escapes}
				}
			}
		}
	}
}
