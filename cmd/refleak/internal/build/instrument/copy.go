package instrument

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/refleak/refleak/internal/convention/typekind"
)

// noteCopy notes the counters of a struct that e may copy to another address. Those
// that no package copies never move, so nothing can stand in for a release of one.
func (r *rewriter) noteCopy(at inspector.Cursor, e ast.Expr) {
	tv := r.Info.Types[e]
	if _, isParen := e.(*ast.ParenExpr); !tv.IsValue() || isParen {
		return
	}
	at, t := unparen(at), tv.Type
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
			t = slice.Elem()
		}
	case *ast.UnaryExpr:
		if parent.Op == token.AND {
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

func (r *rewriter) noteMoving(t types.Type) {
	switch u := t.Underlying().(type) {
	case *types.Array:
		r.noteMoving(u.Elem())
	case *types.Struct:
		for field := range u.Fields() {
			if c := r.counters.OfField(field); c == nil {
				r.noteMoving(field.Type())
			} else if !typekind.IsPointer(field.Type()) && c.Size > 0 {
				r.moving[c.Name] = true
			}
		}
	}
}
