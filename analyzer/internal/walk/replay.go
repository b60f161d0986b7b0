package walk

import (
	"go/token"
	"go/types"
	"slices"
	"strconv"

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
		if !call.callee.Rule.Callback && (call.callee.Guessed || call.callee.Rule.Origin == "") {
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
	if call.instr != w.instr || call.fn != nil || call.callee.Rule.Origin != "" || call.callee.Guessed || !path.IsRoot() || v.counted == nil || v.handle || !r.has(born) {
		return false
	}
	subject := call.callee.ID + string(path)
	if r.count == 0 && r.deferred.IsValid() {
		w.Ledger.Note(evidence.Lent, subject, call.pos())
	} else if r.count > 0 {
		w.Ledger.Note(evidence.Offered, subject, call.pos())
	}
	return r.count > 0 && w.ask(evidence.OnlyBorrows, subject)
}

// bind makes the values of an outcome's bindings, and returns the address that each goes to.
func (w *walker) bind(st *state, call *invocation, o *summary.Outcome, bound map[summary.Path]*sym) []*sym {
	for _, b := range o.Bindings {
		if b.Kind != summary.Same {
			bound[b.Path] = w.make(st, call, b)
		}
	}
	addrs := make([]*sym, len(o.Bindings))
	for i, b := range o.Bindings {
		if b.Kind == summary.Same {
			if bound[b.Path] = bound[b.Of]; bound[b.Of] == nil {
				bound[b.Path] = w.fresh(untracked, w.instr, string(b.Path))
			}
		}
		if !b.Path.IsRoot() {
			at, _ := b.Path.Split()
			addrs[i] = w.place(st, call, at, bound)
		}
	}
	return addrs
}

// place returns the address or the value that path names once the call has returned.
func (w *walker) place(st *state, call *invocation, path summary.Path, bound map[summary.Path]*sym) *sym {
	if v := bound[path]; v != nil {
		return v
	}
	parent, step := path.Split()
	switch {
	case step == "" && path.InResult():
		return w.fresh(untracked, w.instr, string(path))
	case step == "":
		i, _ := path.Root()
		if i >= len(call.args) {
			return w.zero
		}
		return call.args[i]
	}
	object := w.place(st, call, parent, bound)
	switch {
	case object.kind == constant:
		return w.fresh(untracked, w.instr, string(path))
	case step == summary.Load:
		return w.read(st, object, true)
	case !summary.IsElement(step):
		return w.part(object, step)
	case object.kind == group || !summary.IsAdded(step):
		return w.some(st, object, w.fresh(opaque, w.instr, step))
	case bound[parent] != nil:
		return w.part(object, step)
	}
	w.reach(st, object, func(v, _ *sym) { st.flag(v, when(st.refs[v].has(lent), inexact)) }) // it may take a loan's place
	w.filled(st, object)
	return w.keyed(object, w.fresh(opaque, w.instr, step))
}

func (w *walker) make(st *state, call *invocation, b summary.Binding) *sym {
	if b.Kind == summary.Alias {
		_, v := w.resolve(st, call, b.Of)
		return v
	}
	if n, single := b.Range.Single(); single && (b.Kind == summary.Opaque || n == 0) {
		return w.integer(n)
	}
	var original *sym
	if b.Kind == summary.Owned && b.Of != "" {
		_, original = w.resolve(st, call, b.Of)
		if isHandle := b.Flags&summary.Handle != 0; isHandle && w.isNil(st, original) {
			return w.zero
		} else if !isHandle && (original.kind == untracked || original == w.zero || original.dynamic != nil && !w.Program.Holds(original.dynamic) && !types.IsInterface(original.dynamic) && call.callee.Rule.Origin != "") {
			b.Kind = summary.Inert
		}
	}
	if b.Kind == summary.Owned && w.sealed(call, b.Path) {
		b.Kind = summary.Inert
	}
	kind := opaque
	switch b.Kind {
	case summary.Inert:
		kind = untracked
	case summary.Object:
		kind = local
	case summary.Releaser:
		kind = releaser
	}
	label := string(b.Path)
	if call.instr != nil && call.instr != w.instr {
		label += strconv.Itoa(int(call.pos())) // one of several deferred calls
	}
	v := w.intern(symKey{kind: kind, site: w.instr, step: label, n: int64(w.visit), digest: uint64(b.Kind)})
	if b.Kind == summary.Opaque && b.Path.IsRoot() && (b.Range == (summary.Range{}) || b.Range == summary.AtLeast(0) || b.Flags&summary.Escapes != 0) && b.Yields == (summary.Terms{}) {
		v = w.unknownResult(st, call, b)
	}
	v.yields = b.Yields
	v.handle = v.handle || b.Flags&summary.Handle != 0
	if b.Range != (summary.Range{}) {
		st.facts[v] = b.Range
	}
	switch b.Kind {
	case summary.Owned:
		v.holds = true
		w.own(st, v, call, b.Path)
		if v.handle && original != nil && original.kind != group && original.kind != constant {
			w.tie(v, original)
		}
	case summary.Object:
		v.holds = true
		st.flag(v, dirty)
	case summary.Opaque:
		v.scalar = v.scalar || !b.Path.IsRoot() && !v.holds && b.Flags&summary.Escapes == 0
	}
	st.flag(v, flagsOf(b.Flags))
	return v
}

// sealed reports whether path leads into a private field of another package's result, which has
// no method to release it with. Then the count is that package's own affair.
func (w *walker) sealed(call *invocation, path summary.Path) bool {
	i, isResult := path.Root()
	fields := fieldsIn(path)
	if !isResult || len(fields) == 0 || call.instr != w.instr || token.IsExported(summary.FieldName(fields[0])) {
		return false
	}
	results := call.instr.Common().Signature().Results()
	return i < results.Len() && w.Program.Sealed(results.At(i).Type())
}

func flagsOf(f summary.Flags) flags {
	return when(f&summary.Shared != 0, shared) | when(f&summary.Inexact != 0, inexact) | when(f&summary.Lent != 0, lent)
}

// when returns flag if the condition holds, and else no flag.
func when[F flags | summary.Flags](condition bool, flag F) F {
	if condition {
		return flag
	}
	return 0
}

// own makes v a reference that a call gave to this function.
func (w *walker) own(st *state, v *sym, call *invocation, path summary.Path) {
	if call.instr == nil {
		return
	}
	taken := w.taking(call)
	taken.mayBeNil = call.callee.MayReturnNil(path, call.instr.Common().Signature())
	if taken.result, _ = path.Root(); path.InResult() && path.IsRoot() {
		taken.value = resultValue(call, taken.result)
	} else {
		taken.inside = path
	}
	w.start(st, v, taken)
}
