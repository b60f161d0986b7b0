package blame

import (
	"go/ast"
	"go/token"
)

func bodyOf(n ast.Node) *ast.BlockStmt {
	switch n := n.(type) {
	case *ast.FuncDecl:
		return n.Body
	case *ast.FuncLit:
		return n.Body
	}
	return nil
}

func signatureOf(n ast.Node) *ast.FuncType {
	if decl, ok := n.(*ast.FuncDecl); ok {
		return decl.Type
	}
	return n.(*ast.FuncLit).Type
}

// operand returns the expression that e is a part or a view of, or nil.
func operand(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.SelectorExpr:
		return e.X
	case *ast.IndexExpr:
		return e.X
	}
	return viewed(e)
}

// viewed returns the expression that e merely shows in another form, or nil.
func viewed(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return e.X
	case *ast.StarExpr:
		return e.X
	case *ast.TypeAssertExpr:
		return e.X
	case *ast.SliceExpr:
		return e.X
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return e.X
		}
	case *ast.CallExpr:
		if _, isConversion := e.Fun.(*ast.ParenExpr); isConversion && len(e.Args) == 1 {
			return e.Args[0]
		}
	}
	return nil
}

func rootOf(e ast.Expr) *ast.Ident {
	for ; e != nil; e = operand(e) {
		if name, ok := e.(*ast.Ident); ok {
			return name
		}
	}
	return nil
}
