package walk

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/flow"
	"github.com/refleak/refleak/analyzer/internal/summary"
	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// refuted reports whether a test's assertion rules out the outcome that the path chose for an
// earlier call, as assert.True(t, slot.CompareAndSwap(old, p)) does the one that fails.
func refuted(call *invocation) bool {
	common := call.instr.Common()
	isBool := func(v ssa.Value) bool { return typekind.IsBool(v.Type()) }
	i := slices.IndexFunc(common.Args, isBool)
	if i < 0 || common.IsInvoke() || slices.ContainsFunc(common.Args[i+1:], isBool) || !call.isIgnored() {
		return false
	}
	if _, literal := common.Args[i].(*ssa.Const); literal || call.args[i].kind != constant {
		return false
	}
	if naming.FailureAssertion(call.callee.Name) {
		return call.args[i].known == summary.True && naming.FalseAssertion(call.callee.Name)
	}
	return call.args[i].known == summary.Zero && naming.TruthAssertion(call.callee.Name)
}

// believe accounts for a test's assertion. After assert.Error(t, err) the results that came
// with the error own nothing, and after assert.True(t, p.IsNil()) nor does p.
func (w *walker) believe(st *state, call *invocation) {
	if !call.isIgnored() {
		return
	}
	for _, arg := range call.args {
		switch {
		case arg.scalar && len(arg.guarded) > 0 && naming.FailureAssertion(call.callee.Name):
			w.assume(st, arg, arg.failure)
		case arg.kind == comparison && naming.TruthAssertion(call.callee.Name):
			w.assume(st, arg, summary.True)
		}
	}
}

// inspects reports whether a test only checks the result of the call, as it does to see what a release has done.
func (w *walker) inspects(call *invocation) bool {
	return !call.isIgnored() && flow.OnlyCompared(call.result) && w.Program.InTest(w.fn)
}

// excuseProvocation stops callers from counting the releases of a test's function literal that
// recovers. It is there to show that one more release panics.
func (w *walker) excuseProvocation() {
	if w.fn.Parent() == nil || !w.Program.Recovers(w.fn) || !w.Program.InTest(w.fn) {
		return
	}
	for _, e := range w.exits {
		for i := range e.outcome.Effects {
			e.outcome.Effects[i].Flags |= summary.Inexact
		}
	}
}

// expectsPanic reports whether the function is there to provoke a panic, so that the call at
// site, or the one that it feeds, is not meant to return.
func (w *walker) expectsPanic(site ssa.Instruction) bool {
	if w.Program.MeantToPanic(w.fn) {
		return true
	}
	if site == nil || !w.Program.Recovers(w.fn) || w.fn.Signature.Results().Len() > 0 {
		return false
	}
	instrs := site.Block().Instrs
	_, last := instrs[slices.Index(instrs, site)+1].(*ssa.RunDefers)
	return last
}
