package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/refleak/refleak/internal/convention/typekind"
	"github.com/refleak/refleak/internal/rt/resource"
)

// noteCopy notes the counters of a struct that e may copy to another address. Those
// that no package copies never move, so nothing can stand in for a release of one.
func (r *rewriter) noteCopy(at inspector.Cursor, e ast.Expr) {
	tv := r.Info.Types[e]
	if _, isParen := e.(*ast.ParenExpr); !tv.IsValue() || isParen {
		return
	}
	at, t := unparen(at), tv.Type
	if slices.Contains(r.cloned, e) {
		r.noteMovingAs(t, resource.Cloned)
		return
	}
	if element, ok := e.(*ast.IndexExpr); ok && !tv.Addressable() && typekind.IsCollection(r.typeOf(element.X)) { // of a map
		r.noteMovingAs(t, resource.InContainers)
	}
	if tuple, ok := t.(*types.Tuple); ok {
		for result := range tuple.Variables() {
			r.noteMoving(result.Type())
		}
		return
	}
	slice, isSlice := t.Underlying().(*types.Slice)
	switch parent := at.Parent().Node().(type) {
	case *ast.RangeStmt:
		if parent.X == e && parent.Value != nil {
			r.noteMoving(r.typeOf(parent.Value))
		}
		if parent.X == e && parent.Key != nil {
			r.noteMoving(r.typeOf(parent.Key))
		}
		return
	case *ast.CallExpr:
		if r.isBuiltin(parent, "len", "cap", "Sizeof", "Alignof", "Offsetof") {
			return
		}
		if isSlice { // append, copy, sort and the like
			r.noteMovingAs(slice.Elem(), resource.InContainers)
			return
		}
	case *ast.SendStmt:
		r.noteMovingAs(t, resource.InContainers)
	case *ast.UnaryExpr:
		name, _ := e.(*ast.Ident)
		// A receiver is a copy, even where the call is through a pointer.
		if v, _ := r.Info.Uses[name].(*types.Var); parent.Op == token.AND && (v == nil || v.Kind() != types.RecvVar) {
			return
		}
	case *ast.BinaryExpr, *ast.IndexExpr, *ast.SliceExpr:
		return
	case *ast.SelectorExpr:
		if !r.hasValueReceiver(parent) {
			return
		}
	}
	if _, isLiteral := e.(*ast.CompositeLit); (!isLiteral || isSlice) && at.ParentEdgeKind() != edge.AssignStmt_Lhs {
		r.noteMoving(t)
	}
}

// hasValueReceiver reports whether e is a method that gets a copy of its whole operand.
func (r *rewriter) hasValueReceiver(e *ast.SelectorExpr) bool {
	s := r.Info.Selections[e]
	return s != nil && s.Kind() == types.MethodVal && len(s.Index()) == 1 && !typekind.IsPointer(s.Obj().(*types.Func).Signature().Recv().Type())
}

// noteInstance notes the counters of type arguments that generic code may copy. That code is not rewritten for
// them, so its declaration has to tell: it keeps one by value, as Vec[T] does, or has a clone's signature, func(*T) *T.
func (r *rewriter) noteInstance(name *ast.Ident) {
	instance, ok := r.Info.Instances[name]
	if !ok {
		return
	}
	for argument := range instance.TypeArgs.Types() {
		if keepsByValue(instance.Type, argument, map[types.Type]bool{}) {
			r.noteMovingAs(argument, resource.InContainers)
		}
	}
}

func keepsByValue(t, argument types.Type, seen map[types.Type]bool) bool {
	if types.Identical(t, argument) {
		return true
	}
	if named, ok := types.Unalias(t).(*types.Named); seen[t] || ok && named.TypeArgs().Len() == 0 {
		return false
	}
	seen[t] = true
	pointsToIt := func(v *types.Var) bool { return types.Identical(v.Type(), types.NewPointer(argument)) }
	switch u := t.Underlying().(type) {
	case *types.Signature:
		return slices.ContainsFunc(slices.Collect(u.Params().Variables()), pointsToIt) && slices.ContainsFunc(slices.Collect(u.Results().Variables()), pointsToIt)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return keepsByValue(f.Type(), argument, seen) })
	case *types.Pointer:
		return !types.Identical(u.Elem(), argument) && keepsByValue(u.Elem(), argument, seen)
	case interface{ Elem() types.Type }:
		return keepsByValue(u.Elem(), argument, seen)
	}
	return false
}

func (r *rewriter) noteMoving(t types.Type) { r.noteMovingAs(t, "") }

// noteMovingAs notes the counters in a t, each with the suffix after its name.
func (r *rewriter) noteMovingAs(t types.Type, suffix string) {
	switch u := t.Underlying().(type) {
	case *types.Array:
		r.noteMovingAs(u.Elem(), strings.TrimSuffix(suffix, resource.Cloned)) // no hook looks into an array
	case *types.Struct:
		for field := range u.Fields() {
			if c := r.counters.OfField(field); c == nil {
				r.noteMovingAs(field.Type(), suffix)
			} else if !typekind.IsPointer(field.Type()) && c.Size > 0 {
				r.moving[c.Name+suffix] = true
			}
		}
	}
}
