package convention

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"iter"

	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/syntax"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// selectorPath splits an expression such as &x.a.b or (*int32)(x) into its root and its fields.
func selectorPath(info *types.Info, e ast.Expr) (root types.Object, path fieldPath) {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return info.Uses[e], nil
	case *ast.StarExpr:
		return selectorPath(info, e.X)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return selectorPath(info, e.X)
		}
	case *ast.CallExpr:
		if len(e.Args) == 1 && info.Types[e.Fun].IsType() {
			return selectorPath(info, e.Args[0])
		}
	case *ast.SelectorExpr:
		if sel := info.Selections[e]; sel != nil && sel.Kind() == types.FieldVal {
			root, path = selectorPath(info, e.X)
			return root, append(path, fieldsAt(sel.Recv(), sel.Index())...)
		}
	}
	return nil, nil
}

// definition returns the value of v, if it is declared in scope and never assigned again, or else nil.
func definition(info *types.Info, scope ast.Node, v types.Object) (defined ast.Expr) {
	if v == nil || v.Pos() < scope.Pos() || scope.End() < v.Pos() {
		return nil
	}
	for n := range ast.Preorder(scope) {
		for name, value := range assignments(n) {
			if info.Uses[name] == v {
				return nil
			}
			if info.Defs[name] == v {
				defined = value
			}
		}
	}
	return defined
}

// assignments yields the variables that n assigns or declares, each with a value of its own.
func assignments(n ast.Node) iter.Seq2[*ast.Ident, ast.Expr] {
	return func(yield func(*ast.Ident, ast.Expr) bool) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for i := 0; i < len(n.Lhs) && len(n.Lhs) == len(n.Rhs); i++ {
				if id, ok := n.Lhs[i].(*ast.Ident); ok && !yield(id, n.Rhs[i]) {
					return
				}
			}
		case *ast.ValueSpec:
			for i := 0; i < len(n.Names) && len(n.Names) == len(n.Values); i++ {
				if !yield(n.Names[i], n.Values[i]) {
					return
				}
			}
		}
	}
}

// isIncidental reports whether a call locks, logs or asserts.
func isIncidental(call *ast.CallExpr) bool { return naming.Incidental(syntax.CalleeName(call)) }

func isConstant(info *types.Info, e ast.Expr, want int64) bool {
	v := info.Types[e].Value
	return v != nil && v.Kind() == constant.Int && constant.Compare(v, token.EQL, constant.MakeInt64(want))
}

func isIdent(e ast.Expr) bool {
	_, ok := e.(*ast.Ident)
	return ok
}

func encloses(outer, inner ast.Node) bool {
	return outer.Pos() <= inner.Pos() && inner.End() <= outer.End()
}

func last(stmts []ast.Stmt) ast.Stmt {
	if len(stmts) == 0 {
		return nil
	}
	return stmts[len(stmts)-1]
}

// panics reports whether stmts end in a panic.
func panics(stmts []ast.Stmt) bool {
	stmt, ok := last(stmts).(*ast.ExprStmt)
	if !ok {
		return false
	}
	call, ok := stmt.X.(*ast.CallExpr)
	return ok && naming.Panics(syntax.CalleeName(call))
}

// fails reports whether stmts end in a panic, or return an error or false.
func fails(info *types.Info, stmts []ast.Stmt) bool {
	ret, ok := last(stmts).(*ast.ReturnStmt)
	if !ok || len(ret.Results) == 0 {
		return panics(stmts)
	}
	tv := info.Types[ret.Results[len(ret.Results)-1]]
	return tv.Type != nil && typekind.IsError(tv.Type) || tv.Value != nil && tv.Value.String() == "false"
}

// Origin returns e, or for a variable that scope assigns only where it declares it, that value.
func Origin(info *types.Info, scope ast.Node, e ast.Expr) ast.Expr {
	if name, ok := ast.Unparen(e).(*ast.Ident); ok {
		e = cmp.Or(definition(info, scope, info.Uses[name]), e)
	}
	return ast.Unparen(e)
}

// literalOf returns the literal that e is, or takes the address of, or else nil.
func literalOf(e ast.Expr) *ast.CompositeLit {
	if address, ok := e.(*ast.UnaryExpr); ok {
		e = address.X
	}
	lit, _ := e.(*ast.CompositeLit)
	return lit
}
