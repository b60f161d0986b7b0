package main

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/syntax"
	"github.com/refleak/refleak/internal/vetrecord"
)

// A site is a statement that does nothing but release: "x.Release()", "_ = x.Release()" or "defer x.Release()".
type site struct {
	pkg  *packages.Package
	slot *ast.Stmt
	call *ast.CallExpr
}

func (s site) String() string {
	at := s.pkg.Fset.Position(s.call.Pos())
	return describe(vetrecord.Place{File: at.Filename, Line: at.Line, Message: types.ExprString(s.call.Fun)})
}

// remove takes the statement out of the syntax tree. The package's type information stays valid.
func (s site) remove() (restore func()) {
	stmt := *s.slot
	*s.slot = &ast.EmptyStmt{Semicolon: stmt.Pos(), Implicit: true}
	return func() { *s.slot = stmt }
}

// sites returns the calls of the named methods or, without names, of counted types' release methods.
func (p *program) sites(names []string) []site {
	var sites []site
	for _, pkg := range p.roots {
		set := p.outcomes[pkg.Types].results[convention.Analyzer].(*convention.Set)
		releases := func(call *ast.CallExpr) bool {
			fun, _ := call.Fun.(*ast.SelectorExpr)
			method := pkg.TypesInfo.Selections[fun]
			if method == nil || method.Kind() != types.MethodVal {
				return false
			}
			if len(names) > 0 {
				return slices.Contains(names, fun.Sel.Name)
			}
			typ := set.Type(method.Recv())
			return typ != nil && typ.Op(fun.Sel.Name) == convention.Release
		}
		for _, f := range pkg.Syntax {
			for n := range ast.Preorder(f) {
				list := syntax.Statements(n)
				for i, stmt := range list {
					if call := callOf(stmt); call != nil && releases(call) {
						sites = append(sites, site{pkg, &list[i], call})
					}
				}
			}
		}
	}
	return sites
}

func callOf(stmt ast.Stmt) *ast.CallExpr {
	switch stmt := stmt.(type) {
	case *ast.DeferStmt:
		return stmt.Call
	case *ast.AssignStmt:
		if blank, ok := stmt.Lhs[0].(*ast.Ident); ok && blank.Name == "_" && len(stmt.Lhs) == 1 {
			call, _ := stmt.Rhs[0].(*ast.CallExpr)
			return call
		}
	case *ast.ExprStmt:
		call, _ := stmt.X.(*ast.CallExpr)
		return call
	}
	return nil
}
