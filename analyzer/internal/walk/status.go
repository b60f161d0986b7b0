package walk

import (
	"cmp"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/calls"
	"github.com/refleak/refleak/analyzer/internal/policy"
	"github.com/refleak/refleak/analyzer/internal/summary"
	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// A status is an error or a bool. It guards the references that own nothing if it means failure.

// guard notes that results own nothing if status, of type t, turns out to mean failure.
func (w *walker) guard(st *state, status *sym, t types.Type, results ...*sym) {
	if !typekind.IsStatus(t) {
		return
	}
	status.failure = calls.Status(t, false)
	for _, result := range results {
		w.reach(st, result, func(v, _ *sym) {
			if v.site == w.instr && st.refs[v].count > 0 && !slices.Contains(status.guarded, v) {
				status.guarded = append(status.guarded, v)
			}
		})
	}
}

// guardCaptured takes a call that fails to have passed on the error of a func that it ran,
// as a retry or a transaction does. What that func stored in its variables then owns nothing.
func (w *walker) guardCaptured(st *state, call *invocation, status *sym, t types.Type) {
	for _, arg := range call.args {
		if !policy.CallbackError.On() || arg.kind != closure || status.kind != opaque || arg.function().Signature.Results().Len() == 0 {
			continue
		}
		w.guard(st, status, t, arg.members...)
		if !w.rangeOf(st, status).Admits(0) {
			w.fail(st, status)
		}
	}
}

// guardWithin treats a new struct of type t that has an error or a bool beside its references
// as it would the same results side by side.
func (w *walker) guardWithin(st *state, object *sym, t types.Type) {
	if object.kind != local || object.site != w.instr || !policy.StatusInStruct.On() {
		return
	}
	fields := w.Program.Shape(typekind.Deref(t)).Fields
	tuplelike := !typekind.IsPointer(t) && len(fields) <= 3 // in a larger struct, a bool is a setting
	for _, field := range fields {
		if typekind.IsError(field.Type) || typekind.IsBool(field.Type) && tuplelike {
			w.guard(st, w.read(st, w.part(object, field.Step), false), field.Type, object)
		}
	}
}

// guardVariables treats an error or a bool that a closure assigns to a captured variable as the
// status on the references that it assigns to others.
func (w *walker) guardVariables(st *state, call *invocation, bound map[summary.Path]*sym) {
	if len(bound) < 2 || call.fn == nil || call.fn.kind != closure || call.fn.function().Parent() == nil {
		return
	}
	if !policy.CapturedStatus.On() {
		return
	}
	variables := call.fn.function().FreeVars
	for i, variable := range variables {
		if status := bound[summary.Param(len(call.args)-len(variables)+i).Then(summary.Load)]; status != nil && status.kind == opaque {
			w.guard(st, status, typekind.Elem(variable.Type()), call.fn.members...)
		}
	}
}

// passGuards takes a call that gets one untested status to pass it on in a result of type t,
// as a function does that wraps an error, or that packs a value and its error into a struct.
func (w *walker) passGuards(st *state, call *invocation, result *sym, t types.Type) {
	shape := w.Program.Shape(t)
	if !shape.Struct && !typekind.IsStatus(t) || !policy.WrappedStatus.On() {
		return
	}
	given := w.untested(st, call.args)
	if len(given) != 1 {
		return
	}
	pass := func(status *sym, t types.Type) {
		if typekind.IsStatus(t) && calls.Status(t, false) == given[0].failure && status.root.site == w.instr {
			status.guarded, status.failure = slices.Concat(status.guarded, given[0].guarded), given[0].failure
			if call.callee.Guessed {
				delete(st.facts, status) // whatever its name, it may answer nil for nil
			}
		}
	}
	pass(result, t)
	for _, field := range shape.Fields {
		if !w.Program.Shape(field.Type).Carries {
			pass(w.read(st, w.part(result, field.Step), false), field.Type)
		}
	}
}

// guardSticky treats the error field of a receiver that a method writes to as the status on its only result.
func (w *walker) guardSticky(st *state, call *invocation, result *sym) {
	recv := call.signature().Recv()
	if recv == nil || call.fn != nil || st.refs[result].count == 0 || !call.callee.Summary.Writes.Has(0) {
		return
	}
	for _, field := range w.Program.Shape(typekind.Deref(recv.Type())).Fields {
		if typekind.IsError(field.Type) && policy.StickyError.On() {
			if status := w.read(st, w.part(call.args[0], field.Step), false); status.kind == content {
				w.guard(st, status, field.Type, result)
			}
		}
	}
}

// guardEmpty treats the result of a getter that answers nil for an empty wrapper as the status
// on the reference in the wrapper.
func (w *walker) guardEmpty(st *state, call *invocation, result *sym) {
	if result.kind != opaque && result.kind != pure || result.holds || len(call.args) != 1 || !policy.EmptyWrapper.On() {
		return
	}
	for _, o := range call.callee.Summary.Outcomes {
		if b, _ := o.Binding(summary.Result(0)); b.Range != summary.Zero || len(o.When) != 1 || o.When[0].Range != summary.Zero {
			continue
		}
		if _, v := w.resolve(st, call, o.When[0].Path); st.refs[v].count > 0 && w.rangeOf(st, v).Admits(0) && !slices.Contains(result.guarded, v) {
			result.guarded, result.failure = append(result.guarded, v), summary.Zero
		}
	}
}

// testError returns the bool that a call makes of an untested error. Where that is the only
// test of the error, and its name does not say which answer means failure, either may.
func (w *walker) testError(st *state, call *invocation, answer *sym) *sym {
	given := w.untested(st, call.args)
	if len(given) != 1 || given[0].failure != summary.NonZero || !slices.Contains(call.args, given[0]) || naming.ErrorMatcher(call.callee.Name) {
		return answer
	}
	if naming.SuccessTest(call.callee.Name) {
		return w.compare(token.EQL, given[0], w.zero)
	}
	if policy.ErrorPredicate.On() && !slices.ContainsFunc(call.instr.Common().Args, comparedError) {
		for _, result := range given[0].guarded {
			w.escape(st, result)
		}
	}
	return answer
}

func comparedError(v ssa.Value) bool {
	return typekind.IsError(v.Type()) && v.Referrers() != nil && slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
		_, compares := user.(*ssa.BinOp)
		return compares
	})
}

// untested returns the statuses among args, or else in their fields, that could still go either way.
func (w *walker) untested(st *state, args []*sym) (statuses []*sym) {
	consider := func(v *sym) {
		if v != nil && !v.holds && len(v.guarded) > 0 && w.rangeOf(st, v) == (summary.Range{}) {
			statuses = append(statuses, v)
		}
	}
	for _, arg := range args {
		consider(arg)
	}
	if statuses != nil {
		return statuses
	}
	for _, arg := range args {
		for _, field := range arg.children {
			consider(cmp.Or(st.cells[field], field.child(summary.Load, nil)))
		}
	}
	return statuses
}
