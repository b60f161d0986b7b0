package instrument

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/refleak/refleak/internal/convention/typekind"
)

// An origin is how a count gets into a struct value. It is the name of the probe's function for that.
type origin string

const (
	nowhere origin = ""
	born    origin = "Born"
	arrived origin = "Arrived"
)

// from returns the places in the struct value e whose counts have the given origin.
func (r *rewriter) from(o origin, e ast.Expr) []place {
	return slices.DeleteFunc(r.counters.within(r.valueType(e)), func(p place) bool { return r.origin(e, p, p.path) != o })
}

// valueType is typeOf, except that it looks through the & that a literal may leave out.
func (r *rewriter) valueType(e ast.Expr) types.Type {
	if _, ok := e.(*ast.CompositeLit); ok {
		return typekind.Deref(r.typeOf(e))
	}
	return r.typeOf(e)
}

func (r *rewriter) origin(e ast.Expr, p place, path []int) origin {
	literal, ok := ast.Unparen(e).(*ast.CompositeLit)
	switch {
	case len(path) == 0 && (r.isMark(e) || r.mentions(e, p.counter)):
		return nowhere // an immortal, or a copy made by hand
	case len(path) == 0:
		return born
	case !ok && r.isFresh(e):
		return arrived
	case !ok:
		return nowhere
	}
	name := r.valueType(literal).Underlying().(*types.Struct).Field(path[0]).Name()
	for i, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok && pair.Key.(*ast.Ident).Name == name {
			return r.origin(pair.Value, p, path[1:])
		} else if !ok && i == path[0] {
			return r.origin(element, p, path[1:])
		}
	}
	if p.zeroIsOne {
		return born
	}
	return nowhere
}
