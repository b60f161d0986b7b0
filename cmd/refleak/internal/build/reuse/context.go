package reuse

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/refleak/refleak/internal/convention/typekind"
)

// isGuarded reports whether the store at is one that happens because the field's memory will not do:
//
//	if cap(x.f) < n { x.f = make([]byte, n) }
//	if x.f == nil { x.f = new(T) }
//	copy(bigger, x.f); x.f = bigger
func (s *study) isGuarded(at inspector.Cursor, f field) bool {
	for outer := range at.Enclosing((*ast.IfStmt)(nil), (*ast.BlockStmt)(nil)) {
		switch n := outer.Node().(type) {
		case *ast.IfStmt:
			if s.asksForRoom(n.Cond, f) {
				return true
			}
		case *ast.BlockStmt:
			for _, earlier := range n.List {
				if earlier.End() <= at.Node().Pos() && s.copiesFrom(earlier, f) {
					return true
				}
			}
		}
	}
	return false
}

func (s *study) asksForRoom(condition ast.Expr, f field) bool {
	for n := range ast.Preorder(condition) {
		test, ok := n.(*ast.BinaryExpr)
		if !ok || test.Op == token.LAND || test.Op == token.LOR || !s.mentions(test, f, map[types.Object]bool{}) {
			continue
		}
		// Asking whether it has anything in it is rather a way to hand that on.
		isEmptiness := s.isZero(test.Y) || s.info.Types[test.Y].IsNil()
		if test.Op == token.EQL && isEmptiness || test.Op != token.EQL && test.Op != token.NEQ && !isEmptiness {
			return true
		}
	}
	return false
}

func (s *study) copiesFrom(statement ast.Stmt, f field) bool {
	expression, ok := statement.(*ast.ExprStmt)
	if !ok {
		return false
	}
	call, ok := expression.X.(*ast.CallExpr)
	return ok && s.builtin(call) == "copy" && s.originOf(call.Args[len(call.Args)-1], f, map[types.Object]bool{})&itself != 0
}

// isConditional reports whether at may be passed over in its function.
func isConditional(at inspector.Cursor) bool {
	for outer := range at.Enclosing((*ast.IfStmt)(nil), (*ast.CaseClause)(nil), (*ast.FuncLit)(nil)) {
		_, isFunction := outer.Node().(*ast.FuncLit)
		return !isFunction
	}
	return false
}

// followsAllocation reports whether the assignment at is to a field of a struct that its block has made:
//
//	x := new(T)
//	x.f = make([]byte, n)
func (s *study) followsAllocation(at inspector.Cursor, target ast.Expr) bool {
	for selector, ok := target.(*ast.SelectorExpr); ok; selector, ok = target.(*ast.SelectorExpr) {
		target = selector.X
	}
	v := s.local(target)
	for earlier, ok := at.PrevSibling(); ok && v != nil; earlier, ok = earlier.PrevSibling() {
		if _, isDeclaration := earlier.Node().(*ast.DeclStmt); isDeclaration && earlier.Node().Pos() < v.Pos() && v.Pos() < earlier.Node().End() {
			return len(s.values[v]) == 0
		}
		if assignment, ok := earlier.Node().(*ast.AssignStmt); ok {
			if name, ok := assignment.Lhs[0].(*ast.Ident); ok && s.info.ObjectOf(name) == v {
				return s.originOf(assignment.Rhs[0], field{Var: types.NewVar(0, nil, "", v.Type())}, map[types.Object]bool{})&^fresh == 0
			}
		}
	}
	return false
}

// mayBeShared reports whether other structs may get what v holds too, when e stores it:
//
//	codec := &Codec{}
//	codec.states.New = func() any { return &state{codec: codec} }
func (s *study) mayBeShared(e ast.Expr, v types.Object) bool {
	if !typekind.IsSlice(v.Type()) && s.uses[v] > 1 {
		return true
	}
	at, _ := s.root.FindByPos(e.Pos(), e.End())
	for repeated := range at.Enclosing((*ast.FuncLit)(nil), (*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		return v.Pos() < repeated.Node().Pos()
	}
	return false
}

const setterPrefix = "Set"

// setterAround returns the name of the method that at is in, if that is a setter, or "".
func setterAround(at inspector.Cursor) string {
	for outer := range at.Enclosing((*ast.FuncDecl)(nil)) {
		if decl := outer.Node().(*ast.FuncDecl); decl.Recv != nil && strings.HasPrefix(decl.Name.Name, setterPrefix) {
			return decl.Name.Name
		}
	}
	return ""
}
