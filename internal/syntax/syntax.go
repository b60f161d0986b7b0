// Package syntax answers questions about Go syntax trees that go/ast leaves to its users.
package syntax

import "go/ast"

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
