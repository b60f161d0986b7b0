package main

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// nameOf returns p for p, unsafe.Pointer(p), p[i] and &p, and .f for the same of x.f. For what is new each time it returns "".
func nameOf(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return "." + e.Sel.Name
	case *ast.ParenExpr:
		return nameOf(e.X)
	case *ast.IndexExpr:
		return nameOf(e.X)
	case *ast.SliceExpr:
		return nameOf(e.X)
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return nameOf(e.X)
		}
	case *ast.CallExpr:
		if _, isParenthesized := e.Fun.(*ast.ParenExpr); len(e.Args) == 1 && (isParenthesized || types.ExprString(e.Fun) == "unsafe.Pointer") {
			return nameOf(e.Args[0])
		}
	}
	return ""
}

// allocations returns the lines that set the name from a call, or pass its address to one.
// For a variable those are in its function, and for a field anywhere in the package.
func (s source) allocations(name string, function *ast.FuncDecl) (lines []place) {
	scopes := []ast.Node{function}
	if strings.HasPrefix(name, ".") {
		scopes = nil
		for _, file := range s.files {
			scopes = append(scopes, file)
		}
	}
	for _, scope := range scopes {
		for n := range ast.Preorder(scope) {
			if !allocates(n, name) {
				continue
			}
			for p := s.place(n.Pos()); p.line <= s.place(n.End()).line; p.line++ {
				lines = append(lines, p)
			}
		}
	}
	return lines
}

func allocates(n ast.Node, name string) bool {
	isNamed := func(e ast.Expr) bool { return nameOf(e) == name }
	switch n := n.(type) {
	case *ast.AssignStmt:
		return slices.ContainsFunc(n.Lhs, isNamed) && slices.ContainsFunc(n.Rhs, isCall)
	case *ast.ValueSpec:
		return slices.ContainsFunc(n.Names, func(e *ast.Ident) bool { return isNamed(e) }) && slices.ContainsFunc(n.Values, isCall)
	case *ast.KeyValueExpr:
		return "."+nameOf(n.Key) == name && isCall(n.Value)
	case *ast.CallExpr:
		return isCall(n) && slices.ContainsFunc(n.Args, func(e ast.Expr) bool {
			address, ok := e.(*ast.UnaryExpr)
			return ok && isNamed(address)
		})
	}
	return false
}

// isCall leaves out the conversion of a variable.
func isCall(e ast.Expr) bool {
	_, ok := e.(*ast.CallExpr)
	return ok && nameOf(e) == ""
}
