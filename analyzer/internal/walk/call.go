package walk

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/calls"
	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/program"
	"github.com/refleak/refleak/analyzer/internal/summary"
	"github.com/refleak/refleak/internal/convention"
)

// An invocation is a call whose operands have been evaluated.
type invocation struct {
	instr  ssa.CallInstruction
	callee *calls.Callee // nil for a built-in function
	op     convention.Op
	fn     *sym   // the func value, if the callee is not named
	args   []*sym // the receiver, the arguments, then what a closure captures
	result ssa.Value
}

func (c *invocation) pos() token.Pos { return c.instr.Common().Pos() }

func (w *walker) prepare(st *state, instr ssa.CallInstruction) *invocation {
	common := instr.Common()
	call := &invocation{instr: instr, args: make([]*sym, 0, len(common.Args)+1)}
	if v := instr.Value(); v != nil {
		call.result = v
	}
	if common.IsInvoke() {
		call.args = append(call.args, w.eval(st, common.Value))
	}
	for _, arg := range common.Args {
		call.args = append(call.args, w.operand(st, arg))
	}
	switch target := common.Value.(type) {
	case *ssa.Builtin:
		return call
	case *ssa.Function:
		call.callee = w.Calls.Static(target)
	default:
		if common.IsInvoke() {
			call.callee = w.Calls.Method(common.Method, call.args[0].dynamic)
		} else {
			w.bindFunc(st, call, w.eval(st, target), common.Signature())
		}
	}
	call.op = call.callee.Rule.Op
	if common.IsInvoke() && call.op == convention.NoOp && call.args[0].counted != nil {
		call.op = call.args[0].counted.Op(common.Method.Name())
	}
	if call.op == convention.NoOp {
		w.promote(st, call)
	}
	return call
}

// promote applies a convention for a method that a counted struct has from an embedded
// pointer, which is not counted itself.
func (w *walker) promote(st *state, call *invocation) {
	common := call.instr.Common()
	if common.IsInvoke() || common.Signature().Recv() == nil || call.fn != nil {
		return
	}
	load, ok := common.Args[0].(*ssa.UnOp)
	if !ok {
		return
	}
	addr, ok := load.X.(*ssa.FieldAddr)
	if !ok || w.Program.Shape(load.Type()).Holds {
		return
	}
	counted := w.Program.Shape(addr.X.Type()).Counted
	if counted == nil || counted.Op(call.callee.Name) == convention.NoOp {
		return
	}
	if _, index, _ := types.LookupFieldOrMethod(addr.X.Type(), true, w.Program.SSA.Pkg, call.callee.Name); len(index) > 1 && index[0] == addr.Field {
		call.op, call.args[0] = counted.Op(call.callee.Name), w.operand(st, addr.X)
	}
}

func (w *walker) bindFunc(st *state, call *invocation, fn *sym, sig *types.Signature) {
	if fn.kind == closure && st.refs[fn].has(escaped) && st.refs[fn].has(inexact) {
		fn = w.fresh(untracked, w.instr, "func")
	}
	call.fn = fn
	if fn.kind == closure {
		call.callee = w.Calls.Static(fn.function())
		call.args = append(call.args, fn.members...)
	} else {
		call.callee = w.Calls.Value(sig, fn.kind == param || fn.kind == content && w.captured(fn.parent))
	}
}

// invoke executes a call, and appends the states in which it returns.
func (w *walker) invoke(st *state, call *invocation, next []*state) []*state {
	if call.callee == nil && call.instr.Common().Value.Name() == "recover" {
		return w.recoverPanic(st, call, next)
	}
	if call.callee == nil {
		return append(next, w.returning(st, call, w.builtin(st, call.instr.Common().Value.Name(), call)))
	}
	if call.instr.Common().IsInvoke() && call.args[0] == w.zero && call.op == convention.NoOp {
		return next // it panics
	}
	rule := call.callee.Rule
	switch {
	case call.op != convention.NoOp:
		return w.operate(st, call, next)
	case rule.Copy:
		return append(next, w.returning(st, call, w.concat(st, call.instr.Common().Args[0].Type(), call.args[0])))
	case rule.Once:
		return append(next, w.returning(st, call, w.runOnce(st, call)))
	case call.fn != nil && len(call.args) == 1 && isLoopBody(call.args[0]):
		return w.iterate(st, call, next)
	case call.fn != nil && call.fn.kind != closure:
		w.callUnknown(st, call)
	case w.releasesByName(call):
		w.release(st, call.args[0], release{pos: call.pos(), inexact: true})
		return append(next, w.returning(st, call, w.unknown()))
	}
	for i, arg := range call.args {
		w.touch(st, arg)
		arg.passed = arg.passed || i > 0 || call.instr.Common().Signature().Recv() == nil
	}
	if recv := call.instr.Common().Signature().Recv(); recv != nil && call.fn == nil && call.args[0].counted != nil && !call.args[0].handle {
		w.use(st, call.args[0], call.pos())
	}
	if rule.Fill && call.instr == w.instr {
		w.fill(st, call)
	}
	w.callOnCount(st, call)
	w.unlink(st, call)
	w.checkCallbacks(call)
	w.visitWith(st, call)
	w.passBoxed(st, call)
	if len(call.args) > 0 && (st.refs[call.args[0]].count > 0 || call.args[0].kind == content && w.captured(call.args[0].parent) && !w.insideRelease()) && w.Program.Destroys(call.instr.Common().StaticCallee()) {
		w.forget(st, call.args[0]) // nobody else has seen it, so there is no need to count down
	}
	if refuted(call) {
		return next
	}
	w.believe(st, call)
	return w.replay(st, call, next)
}

// releasesByName reports whether a call through a constraint or a plain interface, such as
// io.Closer, is likely to release what is behind it.
func (w *walker) releasesByName(call *invocation) bool {
	common := call.instr.Common()
	_, generic := types.Unalias(common.Value.Type()).(*types.TypeParam)
	return generic && common.IsInvoke() && len(call.args) == 1 && program.NamesCloser(common.Method.Name())
}

// returning gives the call its result.
func (w *walker) returning(st *state, call *invocation, result *sym) *state {
	if call.result != nil {
		st.regs[call.result] = w.typed(result, call.result.Type())
	}
	return st
}

func (w *walker) taking(call *invocation) *acquisition {
	return &acquisition{site: call.instr, pos: call.pos()}
}

// operate executes a method that a convention declares to act on its receiver's count.
func (w *walker) operate(st *state, call *invocation, next []*state) []*state {
	recv, common := call.args[0], call.instr.Common()
	receiver := common.Value
	if !common.IsInvoke() && len(common.Args) > 0 {
		receiver = common.Args[0]
	}
	if t := program.Deref(receiver.Type()); program.IsCollection(t) {
		if program.IsPointer(receiver.Type()) {
			recv = w.load(st, recv, t)
		}
		recv = w.load(st, w.every(st, recv), program.Elem(t))
	} else if program.IsPointer(receiver.Type()) && w.Program.Shape(receiver.Type()).Counted == nil && w.Program.Shape(t).Counted != nil {
		recv = w.load(st, recv, t)
	}
	taken := w.taking(call)
	taken.value, taken.raised = receiver, true
	result := w.unknown()

	switch call.op {
	case convention.Acquire:
		w.use(st, recv, call.pos())
		w.acquire(st, recv, taken)
		if source := recv.result().source; source != "" && !program.IsCollection(receiver.Type()) {
			w.Ledger.Note(evidence.ResultAcquired, source, call.pos())
		}
		if call.result != nil && w.Program.Shape(call.result.Type()).Counted != nil {
			result = recv
		}
	case convention.TryAcquire:
		results := common.Signature().Results()
		verdict := func(succeeds bool) *sym {
			last := w.within(calls.Verdict(results.At(results.Len()-1).Type(), succeeds), w.instr, "ok")
			if results.Len() == 1 {
				return last
			}
			return w.tuple(append(repeat(recv, results.Len()-1), last)...)
		}
		next = append(next, w.returning(w.fork(st), call, verdict(false)))
		w.acquire(st, recv, taken)
		result = verdict(true)
	case convention.Clone:
		result = w.clone(st, call, recv)
	case convention.Release, convention.Reset:
		_, deferred := call.instr.(*ssa.Defer)
		w.release(st, recv, release{pos: call.pos(), deferred: deferred && w.instr == call.instr})
		if call.op == convention.Reset {
			w.store(st, call.args[0], w.zero, program.Elem(receiver.Type()))
		}
	case convention.Init:
		w.start(st, recv, taken)
	case convention.Keep, convention.Adjust:
		w.reach(st, recv, func(v, _ *sym) { w.forget(st, v) })
	case convention.IsNil:
		result = w.compare(token.EQL, recv, w.zero)
	case convention.IsSet:
		result = w.compare(token.NOT, w.compare(token.EQL, recv, w.zero))
	case convention.Contents:
		w.use(st, recv, call.pos())
		w.touch(st, recv)
		if call.result != nil && recv.kind != constant {
			result = w.load(st, w.part(recv, summary.Contents), call.result.Type())
		}
	}
	if call.op != convention.Init {
		for _, arg := range call.args[1:] {
			if arg.kind == closure && call.op == convention.Release && recv.external() {
				w.callFunc(st, arg, release{pos: call.pos(), inexact: true}) // a destructor, which is judged as if the count were zero
			}
			w.handOver(st, arg, handover{}) // such as the func that a release runs at zero
		}
	}
	return append(next, w.returning(st, call, result))
}

func repeat(s *sym, n int) (copies []*sym) {
	for range n {
		copies = append(copies, s)
	}
	return copies
}

// clone returns a new handle on what recv refers to.
func (w *walker) clone(st *state, call *invocation, recv *sym) *sym {
	w.use(st, recv, call.pos())
	w.touch(st, recv)
	results := call.instr.Common().Signature().Results()
	w.Ledger.Note(evidence.Cloned, types.TypeString(results.At(0).Type(), nil), call.pos())
	handle := w.zero
	if !w.isNil(st, recv) {
		handle = w.typed(w.fresh(opaque, call.instr, "handle"), results.At(0).Type())
		taken := w.taking(call)
		taken.value = resultValue(call, 0)
		w.start(st, handle, taken)
		if known := w.rangeOf(st, recv); !known.Admits(0) && results.Len() == 1 {
			st.facts[handle] = summary.NonZero
		} else if recv.kind != constant {
			w.tie(handle, recv.leaves()[0]) // a failed lookup voids every member of a group
		}
	}
	if results.Len() == 1 {
		return handle
	}
	ok := w.unknown()
	ok.guarded, ok.failure = []*sym{handle}, calls.Verdict(results.At(1).Type(), false)
	return w.tuple(handle, ok)
}

// tie notes that v is nil if original is.
func (w *walker) tie(v, original *sym) {
	v.original = original
	if !slices.Contains(original.guarded, v) {
		original.guarded, original.failure = append(original.guarded, v), summary.Zero
	}
}

// resultValue returns the register that holds the i'th result of a call, if one does.
func resultValue(call *invocation, i int) ssa.Value {
	if call.result == nil || call.instr.Common().Signature().Results().Len() == 1 {
		return call.result
	}
	return extract(call.result, i)
}

// extract returns the register that holds the i'th part of a tuple, or nil.
func extract(tuple ssa.Value, i int) ssa.Value {
	for _, user := range *tuple.Referrers() {
		if part, ok := user.(*ssa.Extract); ok && part.Index == i {
			return part
		}
	}
	return nil
}

// refuted reports whether a test's assertion rules out the outcome that the path chose for an
// earlier call, as assert.True(t, slot.CompareAndSwap(old, p)) does the one that fails.
func refuted(call *invocation) bool {
	common := call.instr.Common()
	isBool := func(v ssa.Value) bool { return program.IsBool(v.Type()) }
	i := slices.IndexFunc(common.Args, isBool)
	if i < 0 || common.IsInvoke() || slices.ContainsFunc(common.Args[i+1:], isBool) || call.result != nil && len(*call.result.Referrers()) > 0 {
		return false
	}
	if _, literal := common.Args[i].(*ssa.Const); literal || call.args[i].kind != constant {
		return false
	}
	if program.NamesFailureAssertion(call.callee.Name) {
		return call.args[i].known == summary.True && strings.Contains(call.callee.Name, "False")
	}
	return call.args[i].known == summary.Zero && program.NamesTruthAssertion(call.callee.Name)
}

// believe accounts for a test's assertion. After assert.Error(t, err) the results that came
// with the error own nothing, and after assert.True(t, p.IsNil()) nor does p.
func (w *walker) believe(st *state, call *invocation) {
	if call.result != nil && len(*call.result.Referrers()) > 0 {
		return
	}
	for _, arg := range call.args {
		switch {
		case arg.scalar && len(arg.guarded) > 0 && program.NamesFailureAssertion(call.callee.Name):
			w.assume(st, arg, arg.failure)
		case arg.kind == comparison && program.NamesTruthAssertion(call.callee.Name):
			w.assume(st, arg, summary.True)
		}
	}
}
