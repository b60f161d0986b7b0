package walk

import (
	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/program"
	"github.com/refleak/refleak/analyzer/internal/summary"
)

// closureCall returns a call of the closure fn with arguments of which nothing is known.
func (w *walker) closureCall(fn *sym) *invocation {
	call := &invocation{callee: w.Calls.Static(fn.function()), fn: fn}
	call.instr, _ = w.instr.(ssa.CallInstruction)
	params := fn.function().Signature.Params().Len()
	call.args = append(repeat(w.fresh(untracked, w.instr, "argument"), params), fn.members...)
	return call
}

// callFunc calls the func value fn once, for its effects on what it captured.
func (w *walker) callFunc(st *state, fn *sym, how release) {
	if st.refs[fn].has(running) || fn.kind == closure && st.refs[fn].has(escaped) && st.refs[fn].has(inexact) {
		return
	}
	st.flag(fn, running)
	how.inexact = how.inexact || st.refs[fn].has(inexact)
	defer st.unflag(fn, running)
	switch fn.kind {
	case once:
		if !st.refs[fn].has(spent) {
			st.flag(fn, spent)
			w.release(st, fn.members[0], how)
		}
	case releaser:
		w.noteFields(fn, evidence.PassedOn)
		w.release(st, w.read(st, w.every(st, fn), true), how)
	default:
		call := w.closureCall(fn)
		bound := w.apply(st, call, w.fillVariables(st, call, true), how)
		for _, b := range call.callee.Joined.Bindings {
			if b.Path.InResult() && b.Kind == summary.Owned {
				w.escape(st, bound[b.Path]) // it went to the code that made the call
			}
		}
	}
}

// callUnknown accounts for a call of a func value whose body is unknown. The caller of
// this function may know it, so the call is counted, as a release would be.
func (w *walker) callUnknown(st *state, call *invocation) {
	fn := call.fn
	if fn.kind == param {
		for i, arg := range call.args {
			yielded := w.fn.Signature.Results().Len() == 0 && len(w.fn.Params) == 1 && !st.refs[arg].deferred.IsValid()
			if arg.counted != nil && st.refs[arg].count > 0 && (arg.handle || yielded) {
				w.transfer(st, arg, transfer{callback: summary.Callback{Param: int(fn.n), Terms: summary.Terms{Owned: summary.Bit(i)}}})
				call.args[i] = w.fresh(untracked, w.instr, "given")
			} else if r := st.refs[arg]; arg.handle && r.has(born) && r.deferred.IsValid() {
				w.noteTerms(int(fn.n), summary.Bit(i), false)
			}
		}
	}
	if fn.kind == content && w.captured(fn.parent) && program.IsYield(w.fn, int(fn.root.n)-len(w.fn.Params)) {
		for _, arg := range call.args {
			if st.refs[arg].count > 0 && !st.refs[arg].deferred.IsValid() {
				w.transfer(st, arg, transfer{})
			}
		}
	}
	for _, leaf := range fn.leaves() {
		r := st.refs[leaf]
		switch {
		case leaf.kind == closure || leaf.kind == once || leaf.kind == releaser || r.count > 0:
			w.release(st, leaf, release{pos: call.pos()})
		case leaf.kind == param:
			st.giveCallers(leaf, 0)
		default:
			w.transferOwner(st, leaf)
			w.escape(st, leaf)
		}
	}
}

// runOnce executes the like of sync.Once.Do, or returns the like of sync.OnceFunc.
func (w *walker) runOnce(st *state, call *invocation) *sym {
	fn := call.args[len(call.args)-1]
	switch gate := call.args[0]; {
	case !call.callee.Rule.Callback:
		wrapper := w.intern(symKey{kind: once, site: w.instr, n: int64(w.visit)}, fn)
		wrapper.known = summary.NonZero
		return wrapper
	case gate.root.kind != local || st.escaped(gate):
		w.transfer(st, fn, transfer{})
	case !st.refs[gate].has(spent):
		st.flag(gate, spent)
		w.release(st, fn, release{pos: call.pos()})
	}
	return w.unknown()
}
