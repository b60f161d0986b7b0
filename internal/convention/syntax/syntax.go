// Package syntax answers questions about Go syntax trees that go/ast leaves to its users.
package syntax

import (
	"go/ast"
	"go/token"
)

// Statements returns the statements that a block or a clause lists, or nil for any other node.
func Statements(n ast.Node) []ast.Stmt {
	switch n := n.(type) {
	case *ast.BlockStmt:
		return n.List
	case *ast.CaseClause:
		return n.Body
	case *ast.CommClause:
		return n.Body
	}
	return nil
}

// Mirror returns the comparison that says the same as op once its operands change places,
// or token.ILLEGAL if op is no comparison.
func Mirror(op token.Token) token.Token { return mirrored[op] }

var mirrored = map[token.Token]token.Token{
	token.EQL: token.EQL, token.NEQ: token.NEQ, token.LSS: token.GTR, token.GTR: token.LSS, token.LEQ: token.GEQ, token.GEQ: token.LEQ,
}

// CalleeName returns the last name in what call calls, as Get for pool.Get[T](), or "".
func CalleeName(call *ast.CallExpr) string {
	for fun := call.Fun; ; {
		switch e := ast.Unparen(fun).(type) {
		case *ast.Ident:
			return e.Name
		case *ast.SelectorExpr:
			return e.Sel.Name
		case *ast.IndexExpr:
			fun = e.X
		case *ast.IndexListExpr:
			fun = e.X
		default:
			return ""
		}
	}
}
