package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/refleak/refleak/internal/convention/typekind"
)

// This file rewrites the places from which a struct is copied for good. Where
// it arrives is in life.go.
//
//	return local   return (*_refleak.Leaving(&local, &_refleak0, 0))

var constructorName = regexp.MustCompile(`(?i)^(new|make|create|init|alloc|open|build)`)

// isFresh reports whether e is, or points to, a struct that this function made
// or had made. A copy of that most likely takes its place. A copy of any other
// is taken for a snapshot.
func (r *rewriter) isFresh(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.CompositeLit:
		return true
	case *ast.Ident:
		v, ok := r.pkg.Info.Uses[e].(*types.Var)
		return ok && (r.fresh[v] || v.Kind() == types.ResultVar && pointee(v.Type()) == nil)
	case *ast.UnaryExpr:
		return e.Op == token.AND && r.isFresh(e.X)
	case *ast.StarExpr:
		return r.isFresh(e.X)
	case *ast.CallExpr:
		callee := typeutil.Callee(r.pkg.Info, e)
		return callee != nil && (typekind.IsStruct(r.typeOf(e)) || constructorName.MatchString(callee.Name()))
	}
	return false
}

// noteFresh remembers the local variables that start out fresh. One without a value does.
func (r *rewriter) noteFresh(name ast.Expr, values []ast.Expr, i int) {
	if name, ok := name.(*ast.Ident); ok && r.pkg.Info.Defs[name] != nil {
		r.fresh[r.pkg.Info.Defs[name]] = len(values) == 0 && typekind.IsStruct(r.typeOf(name)) ||
			len(values) > 0 && r.isFresh(values[min(i, len(values)-1)])
	}
}

// leave announces a fresh struct that is copied away.
func (r *rewriter) leave(e ast.Expr, stack []ast.Node) {
	if !r.isFresh(e) || !isCopied(e, stack) {
		return
	}
	if places := r.counters.within(r.typeOf(e)); len(places) > 0 {
		opening, closing := calls("Leaving", places)
		r.wrap(e, "(*"+opening+"&", closing+")")
	}
}

func isCopied(e ast.Expr, stack []ast.Node) bool {
	switch parent := stack[len(stack)-1].(type) {
	case *ast.ParenExpr:
		return isCopied(parent, stack[:len(stack)-1])
	case *ast.AssignStmt:
		i := slices.Index(parent.Rhs, e)
		if i < 0 {
			return false
		}
		name, ok := parent.Lhs[i].(*ast.Ident)
		return !ok || name.Name != "_"
	case *ast.KeyValueExpr:
		return parent.Value == e
	case *ast.ReturnStmt, *ast.CompositeLit, *ast.ValueSpec:
		return true
	}
	return false
}
