package program

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// Destroys reports whether fn is named for ending a value's life, and is what a release method calls on its own receiver.
func (p *Program) Destroys(fn *ssa.Function) bool {
	if fn == nil || fn.Signature.Recv() == nil || !naming.Destructor(fn.Name()) {
		return false
	}
	return slices.ContainsFunc(p.index.callers[Origin(fn)], func(call ssa.CallInstruction) bool {
		caller := Outermost(call.Parent())
		method, _ := caller.Object().(*types.Func)
		return p.Conventions.Func(method).Op == convention.Release && types.Identical(caller.Signature.Recv().Type(), fn.Signature.Recv().Type())
	})
}

// Sealed reports whether t is another package's struct that offers no method for ending its life.
func (p *Program) Sealed(t types.Type) bool {
	named, ok := types.Unalias(typekind.Deref(t)).(*types.Named)
	if !ok || named.Obj().Pkg() == p.pkg || !typekind.IsStruct(named) {
		return false
	}
	for method := range p.SSA.Prog.MethodSets.MethodSet(types.NewPointer(named)).Methods() {
		if method.Obj().Exported() && naming.Destructor(method.Obj().Name()) {
			return false
		}
	}
	return true
}
