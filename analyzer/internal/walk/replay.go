package walk

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/refleak/refleak/analyzer/internal/calls"
	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/finding"
	"github.com/refleak/refleak/analyzer/internal/program"
	"github.com/refleak/refleak/analyzer/internal/summary"
)

// replay executes a call by its summary, and appends a state for each possible outcome.
func (w *walker) replay(st *state, call *invocation, next []*state) []*state {
	outcomes := call.callee.Outcomes
	if len(outcomes) == 0 {
		return next
	}
	var possible []*summary.Outcome
	for i := range outcomes {
		if !slices.ContainsFunc(outcomes[i].When, func(c summary.Condition) bool {
			_, v := w.resolve(st, call, c.Path)
			return w.rangeOf(st, v).Disjoint(c.Range)
		}) {
			possible = append(possible, &outcomes[i])
		}
	}
	if len(possible) == 0 && w.unwinding {
		return next // it panics again
	}
	if len(possible) == 0 {
		possible = append(possible, &call.callee.Joined) // by these arguments it panics, or the summary is incomplete
	}
	for i, o := range possible {
		path := st
		if i < len(possible)-1 {
			path = w.fork(st)
		}
		for _, c := range o.When {
			if _, v := w.resolve(path, call, c.Path); len(possible) > 1 {
				w.assume(path, v, c.Range)
			}
		}
		w.excuseEmpty(path, call, o)
		bound := w.apply(path, call, o, release{pos: call.pos()})
		next = append(next, w.returning(path, call, w.results(path, call, bound)))
	}
	return next
}

// excuseEmpty stops answering for the elements of a collection if a callee that returns one of
// them, such as a Pop, comes back with none.
func (w *walker) excuseEmpty(st *state, call *invocation, o *summary.Outcome) {
	for _, other := range call.callee.Outcomes {
		b, _ := other.Binding(summary.Result(0))
		if b.Kind != summary.Alias || !b.Of.Has(summary.Some) || o.Aliases(b.Of) {
			continue
		}
		_, elements := w.resolve(st, call, b.Of)
		w.reach(st, elements, func(v, _ *sym) {
			if st.refs[v].count > 0 {
				w.forget(st, v)
			}
		})
	}
}

// resolve returns the value that path leads to from a call's arguments, and the address
// from which it was last loaded.
func (w *walker) resolve(st *state, call *invocation, path summary.Path) (addr, v *sym) {
	if path == summary.Panicking {
		return nil, w.integer(int64(bit(w.unwinding)))
	}
	i, _ := path.Root()
	if i >= len(call.args) {
		return nil, w.zero
	}
	v = call.args[i]
	if w.isStructVariable(call, i) && !path.Within(summary.Param(i).Then(summary.Load)) {
		v = w.identity(st, v)
	}
	for step := range path.Steps() {
		addr = nil
		switch {
		case v.kind == constant && v.value == nil:
			return nil, w.zero
		case step == summary.Load:
			addr, v = v, w.read(st, v, v.holds || !st.inherits(v, dirty) || w.expectsReference(call, path))
		case step == summary.Every:
			whole := v
			if v = w.every(st, whole); st.refs[whole].has(partial) {
				w.doubt(st, v)
			}
		case summary.IsElement(step):
			v = w.some(st, v, w.fresh(opaque, w.instr, step))
		default:
			v = w.part(v, step)
		}
	}
	return addr, v
}

// expectsReference reports whether the callee treats the value at path as a reference,
// and not merely as a flag to test.
func (w *walker) expectsReference(call *invocation, path summary.Path) bool {
	return call.callee.Joined.Effect(path).Takes()
}

// isStructVariable reports whether the i'th argument is a captured variable of a counted struct type.
func (w *walker) isStructVariable(call *invocation, i int) bool {
	if call.fn == nil || call.fn.kind != closure {
		return false
	}
	captured := call.fn.function().FreeVars
	i -= len(call.args) - len(captured)
	return i >= 0 && w.Program.Shape(captured[i].Type()).Counted != nil && call.fn.function().Parent() != nil
}

// apply makes one outcome of a call happen, and returns the values that it binds.
func (w *walker) apply(st *state, call *invocation, o *summary.Outcome, how release) map[summary.Path]*sym {
	// Everything that the outcome names is as it was at entry.
	targets := make([]*sym, len(o.Effects))
	for i, e := range o.Effects {
		_, targets[i] = w.resolve(st, call, e.Path)
	}
	var bound map[summary.Path]*sym
	var addrs []*sym
	if len(o.Bindings) > 0 {
		bound = make(map[summary.Path]*sym, len(o.Bindings))
		addrs = w.bind(st, call, o, bound)
	}
	w.soilWritten(st, call, call.callee)

	for i, e := range o.Effects {
		if e.Flags&summary.Used != 0 {
			w.use(st, targets[i], how.pos)
		}
	}
	for i, e := range o.Effects {
		w.replaying = e.Path
		w.affect(st, call, targets[i], e, how)
	}
	w.replaying = ""
	for i, b := range o.Bindings {
		if addrs[i] != nil {
			addrs[i].holds = addrs[i].holds || b.Kind != summary.Opaque
			w.write(st, addrs[i], bound[b.Path])
		}
	}
	w.guardVariables(st, call, bound)
	return bound
}

func (w *walker) affect(st *state, call *invocation, v *sym, e summary.Effect, how release) {
	if v.kind == constant {
		return
	}
	if e.Flags&summary.Handle != 0 {
		for _, leaf := range v.leaves() {
			leaf.handle = true
		}
	}
	v.hook = v.hook || e.Flags&summary.Hook != 0 && v.kind == content
	if e.Flags&summary.Shared != 0 {
		w.share(st, v)
		st.flag(v, when(e.Delta < 0, moved))
	}
	if e.Flags&summary.Inexact != 0 {
		w.doubt(st, v)
	}
	if e.Flags&summary.Starts != 0 && call.instr != nil {
		taken := w.taking(call)
		taken.tentative = v.kind == local // as if the struct's literal had set the count
		w.start(st, v, taken)
	}
	for n := e.Delta; n > 0 && call.instr != nil; n-- {
		taken := w.taking(call)
		taken.raised = true
		w.acquire(st, v, taken)
	}
	for n := e.Delta; n < 0; n++ {
		w.release(st, v, how)
	}
	switch {
	case e.Flags&summary.Escapes != 0 && w.onlyLent(st, call, v, e.Path):
		w.share(st, v)
		w.doubt(st, v)
	case e.Flags&summary.Escapes != 0 && call.fn != nil && call.callee.Guessed && v.kind == local && v.counted != nil && len(v.counted.Counter) > 0:
		// A constructor shows its new value to an option, which sets fields and takes no reference.
		w.handOverContents(st, v)
		w.soil(st, v)
		st.flag(v, inexact|shared|configured)
	case e.Flags&summary.Escapes != 0:
		var to handover
		if call.instr == w.instr && v.counted != nil && e.Path.IsRoot() && v.dynamic != nil {
			if callee := program.DeclaredCallee(call.instr.Common()); callee != nil {
				to.queue = containerName(callee) + types.TypeString(v.dynamic, nil)
			}
		}
		if !call.callee.Rule.Callback && (call.callee.Guessed || !call.isDeclared()) {
			to.unknown = &finding.Finding{Kind: finding.LostTrack, Notes: []finding.Note{{Kind: finding.Passed, Pos: how.pos, Text: call.callee.Name}}}
		}
		w.handOver(st, v, to)
	case e.Flags&summary.Opens != 0:
		w.open(st, v)
	case e.Flags&summary.Sometimes != 0:
		w.entrust(st, v, call, how.pos)
	}
}

// entrust passes v to a callee that takes it over on some paths and drops it on others.
// Whatever the caller knows that the walk does not, it is wrong never to release v.
func (w *walker) entrust(st *state, v *sym, call *invocation, pos token.Pos) {
	for _, leaf := range v.leaves() {
		r := st.refs[leaf]
		if r.count <= 0 {
			st.flag(leaf, when(r.count == 0 && !r.has(escaped) && r.handover == nil && !r.taken.IsValid() && leaf.external(), entrusted))
			w.handOver(st, leaf, handover{})
			continue
		}
		r.flags, r.dropper = r.flags|inexact|shared, &finding.Note{Kind: finding.MayDrop, Pos: pos, Text: call.callee.Name}
		st.refs[leaf] = r
	}
}

// onlyLent reports whether a callee whose body leaves it open only borrows an argument, going
// by its callers: one that has already deferred the release of its only reference thinks so.
func (w *walker) onlyLent(st *state, call *invocation, v *sym, path summary.Path) bool {
	r := st.refs[v]
	if call.instr != w.instr || call.fn != nil || call.isDeclared() || call.callee.Guessed || !path.IsRoot() || v.counted == nil || v.handle || !r.has(born) {
		return false
	}
	subject := call.callee.ID + string(path)
	if r.count == 0 && r.deferred.IsValid() {
		w.Ledger.Note(evidence.Lent, subject, call.pos())
	} else if r.count > 0 {
		w.Ledger.Note(evidence.Offered, subject, call.pos())
	}
	if w.Program.Holds(call.signature().Results()) { // it may be a wrapper, which some callers bypass to release the value
		return r.count > 0 && w.ask(evidence.MostlyLent, subject)
	}
	return r.count > 0 && w.ask(evidence.OnlyBorrows, subject)
}

func (w *walker) soilWritten(st *state, call *invocation, callee *calls.Callee) {
	for i, arg := range call.args {
		if callee.Summary.Writes.Has(i) && (arg.root.kind == local || arg.external() && arg.kind != content) {
			w.reach(st, arg, func(v, _ *sym) { w.soil(st, v) })
		}
	}
}
