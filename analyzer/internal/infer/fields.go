package infer

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/finding"
	"github.com/refleak/refleak/analyzer/internal/program"
	"github.com/refleak/refleak/analyzer/internal/summary"
	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// checkFields reports the fields that are given references of their own and never release
// them: the type's destructors leave them alone, or it has none and nothing else does the job.
func (e *engine) checkFields() (found []finding.Finding) {
	destroyers := e.destroyFuncs()
	for named := range e.Program.Named() {
		fields, ok := named.Underlying().(*types.Struct)
		if !ok {
			found = append(found, e.checkCollection(named)...)
			continue
		}
		destructors := append(e.closers(named), destroyers[named]...)
		for i := range fields.NumFields() {
			if f, ok := e.checkField(named, i, destructors); ok {
				found = append(found, f)
			}
		}
	}
	return found
}

func (e *engine) checkField(named *types.Named, i int, destructors []*ssa.Function) (f finding.Finding, faulty bool) {
	field, step := named.Underlying().(*types.Struct).Field(i), e.Program.Step(named, i)
	filled := e.Ledger.Places(evidence.Filled, step)
	if field.Embedded() && e.isBase(field.Type()) && len(destructors) > 0 {
		f = finding.Finding{Kind: finding.FieldForgotten, Pos: destructors[0].Pos(), Func: destructors[0], Name: field.Name()}
		return f, e.hidesRelease(destructors[0], i)
	}
	if forwarded := e.Ledger.Places(evidence.Forwarded, step); len(forwarded) > 0 && len(destructors) > 0 {
		f = finding.Finding{Kind: finding.FieldForgotten, Pos: destructors[0].Pos(), Func: destructors[0], Name: field.Name()}
		f.Notes = []finding.Note{{Kind: finding.Stored, Pos: forwarded[0], Text: field.Name()}}
		return f, !slices.ContainsFunc(destructors, func(fn *ssa.Function) bool { return e.seesTo(fn, step, true) })
	}
	standsForStruct := e.Program.Promotes(named, i) || e.isBase(field.Type()) && (!e.hasCounter(named) || e.Ledger.Has(evidence.Returned, step))
	if !e.Program.Holds(field.Type()) || pointsToVariable(field.Type()) || standsForStruct {
		return f, false
	}
	f = finding.Finding{Name: field.Name(), Type: e.Program.Conventions.Type(field.Type())}
	if typekind.IsCollection(field.Type()) && f.Type == nil {
		f.Type = e.Program.Conventions.Type(typekind.Elem(field.Type()))
	}
	if f.Type != nil && f.Type == e.Program.Conventions.Type(named) && !typekind.IsCollection(field.Type()) && !e.Program.SetAtBirth(step) {
		return f, false // a link of an intrusive list
	}
	if idle := e.idleReleaser(named, field.Name()); idle != nil && f.Type != nil && !field.Embedded() {
		f.Kind, f.Pos, f.Func = finding.FieldForgotten, idle.Pos(), idle
		return f, true
	}
	if len(filled) == 0 && f.Type != nil && e.hasCounter(named) {
		filled = e.Ledger.Places(evidence.Replaced, step) // what is released to make room was owned
	}
	if len(filled) == 0 {
		return f, false
	}
	seenTo := e.Ledger.Has(evidence.Released, step) || e.Ledger.Has(evidence.PassedOn, step)

	if len(destructors) == 0 {
		f.Kind, f.Pos = finding.FieldUnreleased, filled[0]
		public := field.Exported() && named.Obj().Exported() && named.Obj().Pkg().Name() != "main"
		return f, !seenTo && !public && !e.Ledger.Has(evidence.Returned, step) && !field.Embedded()
	}
	// Code that a destructor hands its receiver to, such as a pool, cannot release a private field.
	reachable := field.Exported() || e.Ledger.Has(evidence.Released, step)
	if slices.ContainsFunc(destructors, func(fn *ssa.Function) bool { return e.seesTo(fn, step, reachable) }) {
		return f, false
	}
	f.Kind, f.Pos, f.Func = finding.FieldForgotten, destructors[0].Pos(), destructors[0]
	f.Notes = []finding.Note{{Kind: finding.Stored, Pos: filled[0], Text: field.Name()}}
	// Where other code releases the field, it may be empty by the time that a mere Close runs.
	onlyReplaced := !e.Ledger.Has(evidence.Emptied, step) && !e.Ledger.Has(evidence.PassedOn, step) && e.Ledger.Has(evidence.Replaced, step)
	return f, !seenTo || f.Type != nil && onlyReplaced || f.Type != nil && e.Program.Conventions.Type(named) != nil
}

// checkCollection reports a slice or map of references whose release method releases none.
func (e *engine) checkCollection(named *types.Named) []finding.Finding {
	if !typekind.IsCollection(named) {
		return nil
	}
	elements, idle := e.Program.Conventions.Type(typekind.Elem(named)), e.idleReleaser(named, "")
	if elements == nil || idle == nil {
		return nil
	}
	return []finding.Finding{{Kind: finding.ElementsForgotten, Pos: idle.Pos(), Func: idle, Type: elements}}
}

// isBase reports whether a field of type t is itself the counted object, of which the
// struct around it is the implementation.
func (e *engine) isBase(t types.Type) bool {
	return typekind.IsStruct(t) && e.hasCounter(t)
}

func (e *engine) hasCounter(t types.Type) bool {
	counted := e.Program.Conventions.Type(t)
	return counted != nil && len(counted.Counter) > 0
}

func pointsToVariable(t types.Type) bool {
	return typekind.IsPointer(t) && !typekind.IsStruct(typekind.Elem(t))
}

// idleReleaser returns a method of a type with no count of its own that is named for
// releasing the value or the field, and yet releases nothing and calls nothing that could.
func (e *engine) idleReleaser(named *types.Named, field string) *ssa.Function {
	if e.hasCounter(named) {
		return nil
	}
	for method := range named.Methods() {
		fn := e.Program.SSA.Prog.FuncValue(method)
		n := e.nodes[fn]
		if n == nil || !naming.Releaser(method.Name(), field) || method.Signature().Results().Len()+method.Signature().Params().Len() > 0 {
			continue
		}
		if len(n.Summary.Outcomes) > 0 && !slices.ContainsFunc(n.Summary.Outcomes, func(o summary.Outcome) bool {
			return slices.ContainsFunc(o.Effects, summary.Effect.Takes)
		}) {
			return fn
		}
	}
	return nil
}

// seesTo reports whether a destructor may release the field.
func (e *engine) seesTo(fn *ssa.Function, field string, reachable bool) bool {
	n := e.nodes[fn]
	if n == nil {
		return true
	}
	for _, o := range n.Summary.Outcomes {
		for _, effect := range o.Effects {
			if effect.Path.Has(field) && effect.Takes() || reachable && effect.Path == summary.Param(0) && effect.Flags&summary.Escapes != 0 {
				return true
			}
		}
		if slices.ContainsFunc(o.Bindings, func(b summary.Binding) bool { return b.Kind == summary.Alias && b.Of.Has(field) }) {
			return true
		}
	}
	return len(n.Summary.Outcomes) == 0
}

// closers returns the methods of named that end a value's life.
func (e *engine) closers(named *types.Named) (found []*ssa.Function) {
	for method := range named.Methods() {
		releases := e.Program.Conventions.Func(method).Op == convention.Release
		if fn := e.Program.SSA.Prog.FuncValue(method); releases {
			found = slices.Insert(found, 0, fn)
		} else if naming.Closer(method.Name()) && !e.Program.Holds(method.Signature().Params()) {
			found = append(found, fn)
		}
	}
	return found
}

// destroyFuncs returns, by the type that they destroy, the funcs that are passed to the
// constructor of a handle.
func (e *engine) destroyFuncs() map[*types.Named][]*ssa.Function {
	found := map[*types.Named][]*ssa.Function{}
	for _, fn := range e.Program.Funcs {
		for instr := range program.Instrs(fn) {
			call, ok := instr.(*ssa.Call)
			if !ok {
				continue
			}
			if counted := e.Program.Shape(call.Type()).Counted; counted == nil || !counted.IsHandle() {
				continue
			}
			for _, arg := range call.Call.Args {
				if destroy := e.funcOf(arg); destroy != nil && len(destroy.Params) == 1 {
					if named, ok := types.Unalias(typekind.Deref(destroy.Params[0].Type())).(*types.Named); ok {
						found[named.Origin()] = append(found[named.Origin()], destroy)
					}
				}
			}
		}
	}
	return found
}

// funcOf returns the source function that v is, if that is plain to see.
func (e *engine) funcOf(v ssa.Value) *ssa.Function {
	if closure, ok := v.(*ssa.MakeClosure); ok {
		v = closure.Fn
	}
	fn, ok := v.(*ssa.Function)
	if !ok {
		return nil
	}
	if obj, ok := fn.Object().(*types.Func); ok && len(fn.FreeVars) == 0 {
		return e.Program.SSA.Prog.FuncValue(obj.Origin())
	}
	return fn
}

// hidesRelease reports whether fn overrides the release method of its receiver's i'th field,
// which has the count, and then neither touches that field nor lets other code do so.
func (e *engine) hidesRelease(fn *ssa.Function, i int) bool {
	if obj, _ := fn.Object().(*types.Func); len(fn.Blocks) == 0 || e.Program.Conventions.Func(obj).Op != convention.Release {
		return false
	}
	users := *fn.Params[0].Referrers()
	return len(users) > 0 && !slices.ContainsFunc(users, func(user ssa.Instruction) bool {
		field, ok := user.(*ssa.FieldAddr)
		return !ok || field.Field == i
	})
}
