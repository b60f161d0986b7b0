package program

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// MakesError reports whether fn is the like of errors.New, or a helper of the package that only returns what those make:
//
//	func tooLong(n int) error { return fmt.Errorf("%d bytes are too many", n) }
func (p *Program) MakesError(fn *types.Func) bool {
	sig := fn.Signature()
	if sig.Results().Len() != 1 || !typekind.IsError(sig.Results().At(0).Type()) {
		return false
	}
	if sig.Params().Len() > 0 && naming.ErrorMaker(fn.Name()) {
		return true
	}
	decl := p.helpers[fn]
	if decl == nil {
		return false
	}
	delete(p.helpers, fn) // recursion makes none
	defer func() { p.helpers[fn] = decl }()
	for n := range ast.Preorder(decl.Body) {
		if ret, ok := n.(*ast.ReturnStmt); ok && (len(ret.Results) != 1 || !p.isNewError(ret.Results[0])) {
			return false
		}
	}
	return true
}

func (p *Program) isNewError(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.CallExpr:
		callee := typeutil.StaticCallee(p.info, e)
		return callee != nil && p.MakesError(callee)
	case *ast.UnaryExpr:
		return e.Op == token.AND
	}
	_, isLiteral := e.(*ast.CompositeLit)
	return isLiteral
}
