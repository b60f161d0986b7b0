package instrument

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

// The runtime packs objects that are small and have no pointers into one block, and frees them only
// together. A lost one would seem to be held for as long as any neighbour is. So it gets a block of its own:
//
//	&T{refs: 1}   &(&h.Unpacked[T]{Value: T{refs: 1}}).Value
//	new(T)        (&new(h.Unpacked[T]).Value)
//
// Neither adds a call, so the order of evaluation stays.

// tinySize is the runtime's maxTinySize.
const tinySize = 16

func (r *rewriter) unpackLiteral(at inspector.Cursor, literal *ast.CompositeLit) {
	if name, ok := r.spell(r.typeOf(literal), literal.Pos()); ok && r.isPacked(at, literal) {
		r.wrap(literal, "(&"+alias+".Unpacked["+name+"]{Value: ", "}).Value")
	}
}

func (r *rewriter) unpackNew(at inspector.Cursor, call *ast.CallExpr) {
	if t := call.Args[0]; r.Info.Types[t].IsType() && r.isPacked(at, t) {
		r.wrap(call, "(&", ".Value)")
		r.wrap(t, alias+".Unpacked[", "]")
	}
}

// isPacked reports whether at allocates a counted object, of e's type, that would share its block.
func (r *rewriter) isPacked(at inspector.Cursor, e ast.Expr) bool {
	t := r.typeOf(e)
	return isPointerFree(t) && r.Sizes.Sizeof(t) < tinySize && len(r.countsIn(t)) > 0 && !r.isStatic(at)
}

func isPointerFree(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Info()&(types.IsNumeric|types.IsBoolean) != 0
	case *types.Array:
		return isPointerFree(t.Elem())
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return !isPointerFree(f.Type()) })
	}
	return false
}
