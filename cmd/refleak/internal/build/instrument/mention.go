package instrument

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/refleak/refleak/internal/convention/typekind"
)

// A mention is an expression that stands for a counter, or for its address.
type mention struct {
	*counter
	// object is Go source for a pointer to the counted value, or "nil".
	object string
}

// mentioned finds the counter that e is or points to, looking through
// parentheses, &, * and conversions, which it marks as handled.
func (r *rewriter) mentioned(e ast.Expr) (m mention, ok bool) {
	switch inner := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		if inner.Op == token.AND {
			r.handled[inner] = true
			return r.mentioned(inner.X)
		}
	case *ast.StarExpr:
		return r.mentioned(inner.X)
	case *ast.CallExpr:
		if r.pkg.Info.Types[inner.Fun].IsType() && pointee(r.typeOf(inner)) != nil {
			return r.mentioned(inner.Args[0])
		}
	case *ast.SelectorExpr:
		if c := r.counters.at(r.pkg.Info, inner); c != nil {
			return mention{c, r.object(inner)}, true
		}
	case *ast.Ident:
		if c := r.counters.at(r.pkg.Info, inner); c != nil {
			return mention{c, inner.Name}, true
		}
	}
	return mention{}, false
}

// at returns the counter that e selects as a field, or points to by its type, or nil.
func (cs *counters) at(info *types.Info, e ast.Expr) *counter {
	switch e := e.(type) {
	case *ast.SelectorExpr:
		if s := info.Selections[e]; s != nil && s.Kind() == types.FieldVal {
			return cs.fields[s.Obj().(*types.Var).Origin()]
		}
	case *ast.Ident:
		if v, ok := info.Uses[e].(*types.Var); ok {
			if named, ok := types.Unalias(pointee(v.Type())).(*types.Named); ok {
				return cs.named[named.Obj()]
			}
		}
	}
	return nil
}

// mentions reports whether c occurs anywhere in e.
func (r *rewriter) mentions(e ast.Expr, c *counter) bool {
	for n := range ast.Preorder(e) {
		if part, ok := n.(ast.Expr); ok && r.counters.at(r.pkg.Info, part) == c {
			return true
		}
	}
	return false
}

// object returns source for a pointer to the outermost value that has the selected field in its own memory.
func (r *rewriter) object(field *ast.SelectorExpr) string {
	if !r.repeatable(field.X) {
		return "nil"
	}
	selection := r.pkg.Info.Selections[field]
	var object string
	text, t := r.text(field.X), selection.Recv()
	for _, index := range selection.Index() {
		if pointee(t) != nil {
			object = text
		}
		s, ok := typekind.Deref(t).Underlying().(*types.Struct)
		if !ok {
			return "nil"
		}
		text, t = text+"."+s.Field(index).Name(), s.Field(index).Type()
	}
	if object != "" {
		return object
	}
	if outer, ok := ast.Unparen(field.X).(*ast.SelectorExpr); ok && r.pkg.Info.Selections[outer] != nil && isEmbedded(r.pkg.Info.Selections[outer]) {
		return r.object(outer)
	}
	if !r.pkg.Info.Types[field.X].Addressable() {
		return "nil"
	}
	return "&" + r.text(field.X)
}

func isEmbedded(s *types.Selection) bool {
	field, ok := s.Obj().(*types.Var)
	return ok && field.Embedded()
}
