package walk

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/program"
	"github.com/refleak/refleak/analyzer/internal/summary"
)

// unknownResult returns a result about which the callee's summary says nothing.
func (w *walker) unknownResult(st *state, call *invocation, b summary.Binding) *sym {
	i, _ := b.Path.Root()
	v := w.fresh(opaque, w.instr, string(b.Path))
	if call.result == nil || call.instr.Common().Signature().Results().Len() <= i {
		return v
	}
	results := call.instr.Common().Signature().Results()
	t := results.At(i).Type()
	if st.panicking == summary.NonZero && results.Len() == 1 && program.IsError(t) && !program.NamesCloser(call.callee.Name) {
		st.facts[v] = summary.NonZero // a handler turns its panic into an error
	}
	if shape := w.Program.Shape(t); (shape.Counted != nil || shape.Carries && types.IsInterface(t) && !call.callee.Guessed) && b.Flags&(summary.Lent|summary.Cached) == 0 && call.callee.Rule.Origin == "" {
		v.source = call.callee.ID + string(b.Path)
		w.Ledger.Note(evidence.Called, v.source, call.pos())
		if w.ask(evidence.ResultOwned, v.source) {
			w.own(st, v, call, b.Path)
			if sites := st.refs[v].sites; sites != nil && len(w.Ledger.Places(evidence.ResultReleased, v.source)) == 1 {
				sites.top.doubtful = v.source
			}
			st.flag(v, inexact|shared)
			return v
		}
	}
	if program.IsCollection(t) && w.Program.Conventions.Type(t) != nil && b.Flags&summary.Lent == 0 && call.callee.Rule.Origin == "" {
		return w.unknownSlice(st, call, b.Path, t)
	}
	extends := slices.ContainsFunc(call.instr.Common().Args, func(arg ssa.Value) bool { return types.Identical(arg.Type(), t) })
	if program.IsSlice(t) && !extends && w.Program.Shape(program.Elem(t)).Counted != nil && b.Flags&(summary.Lent|summary.Cached) == 0 && call.callee.Rule.Origin == "" {
		v.source = call.callee.ID + string(b.Path)
		if w.Ledger.Note(evidence.Called, v.source, call.pos()); w.ask(evidence.ResultOwned, v.source) {
			return w.unknownSlice(st, call, b.Path, t)
		}
	}
	source := v.source
	tested := slices.IndexFunc(call.instr.Common().Args, func(v ssa.Value) bool {
		return program.IsError(v.Type()) && (w.eval(st, v).kind != constant || w.eval(st, v) == w.zero)
	})
	switch {
	case results.Len() > 1 && call.callee.ID != "errors.AsType" || program.IsError(t) || call.fn != nil:
	case program.IsBool(t) && tested >= 0 && !call.instr.Common().IsInvoke():
		return w.intern(symKey{kind: comparison, n: int64(impliesSet), step: call.callee.ID}, slices.Concat(call.args[tested:], call.args[:tested])...)
	case len(call.args) > 0 && results.Len() == 1 && w.calledAgain(call):
		// Asking the same thing twice is taken to give the same answer.
		key := symKey{kind: pure, step: call.callee.ID}
		if w.current != nil {
			key.n = int64(w.current.started + w.current.turn)
		}
		v = w.intern(key, call.args...)
		v.source = source
	}
	if call.instr.Common().Signature().Recv() != nil && call.fn == nil && call.args[0].root.id < v.id {
		v.holder = call.args[0]
	}
	return v
}

// unknownSlice returns a slice of references, whose elements are owned if callers
// tend to release them. Since that may hang on the other results, one release in a function is enough.
func (w *walker) unknownSlice(st *state, call *invocation, path summary.Path, t types.Type) *sym {
	slice := w.fresh(local, w.instr, string(path))
	element := w.typed(w.fresh(opaque, w.instr, string(path.Then(summary.Every))), program.Elem(t))
	element.source = call.callee.ID + string(path)
	slice.source = element.source
	st.cells[w.part(slice, summary.Added(0))] = element
	w.Ledger.Note(evidence.Called, element.source, call.pos())
	if w.ask(evidence.ResultOwned, element.source) {
		w.own(st, element, call, path)
		if sites := st.refs[element].sites; sites != nil {
			sites.top.doubtful = element.source
		}
	}
	st.flag(element, inexact|shared)
	return slice
}

// calledAgain reports whether the function has another call of the same callee.
func (w *walker) calledAgain(call *invocation) bool {
	name := func(c *ssa.CallCommon) string {
		if c.IsInvoke() {
			return c.Method.Name()
		}
		return c.Value.Name()
	}
	if w.repeated == nil {
		w.repeated = map[string]int{}
		for instr := range program.Instrs(w.fn) {
			if c, ok := instr.(*ssa.Call); ok {
				w.repeated[name(c.Common())]++
			}
		}
	}
	return w.repeated[name(call.instr.Common())] > 1
}

// results returns the value of a call: its one result, or a tuple.
func (w *walker) results(st *state, call *invocation, bound map[summary.Path]*sym) *sym {
	sig := call.instr.Common().Signature()
	if call.fn != nil && call.fn.kind == closure {
		sig = call.fn.function().Signature
	}
	if sig.Recv() != nil && call.fn == nil && w.Program.Holds(sig.Results()) {
		call.args[0].lends = true
	}
	values := make([]*sym, sig.Results().Len())
	owns := call.callee.Guarded
	for i := range values {
		path := summary.Result(i)
		if values[i] = bound[path]; values[i] == nil {
			values[i] = w.unknownResult(st, call, summary.Binding{Path: path})
		}
		owns = owns || values[i].source != ""
		w.typed(values[i], sig.Results().At(i).Type())
		if len(call.callee.Summary.Outcomes) > 1 {
			w.guardWithin(st, values[i], sig.Results().At(i).Type())
		}
		w.passGuards(st, call, values[i], sig.Results().At(i).Type())
	}
	if last := len(values) - 1; last >= 0 && program.IsError(sig.Results().At(last).Type()) {
		w.guardCaptured(st, call, values[last], sig.Results().At(last).Type())
	}
	switch len(values) {
	case 0:
		return w.zero
	case 1:
		w.guardSticky(st, call, values[0])
		w.guardEmpty(st, call, values[0])
		if program.IsBool(sig.Results().At(0).Type()) && call.result != nil && len(*call.result.Referrers()) > 0 {
			return w.judgeError(st, call, values[0])
		}
		return values[0]
	}
	if last := len(values) - 1; owns && values[last].kind == opaque {
		w.guard(st, values[last], sig.Results().At(last).Type(), values[:last]...)
	}
	return w.tuple(values...)
}
