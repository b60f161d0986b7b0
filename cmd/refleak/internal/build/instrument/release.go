package instrument

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/syntax"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// This file deals with releases that read the count before they lower it, and so
// may free the object with the count still at one:
//
//	if b.refs > 1 {      if h.Looked(b.refs, f, "0", b) > 1 {
//	if b.unique() {      if h.Looked(b.unique(), f, "0", b) {

func (r *rewriter) look(at inspector.Cursor, e ast.Expr) {
	object, reader := r.readBy(at, e)
	if object == nil {
		return
	}
	fn, decl := r.function(at)
	for _, p := range r.placesIn(typekind.Deref(r.typeOf(object))) {
		c := p.counter
		if !c.IsRelease(fn) || c.Size == 0 || !decides(at) || e.End() > r.firstLowering(decl, c) {
			continue
		}
		if reader == nil && r.counters.Mentions(e, c) && r.comparesWithOne(decl, c) || reader != nil && r.onlyReads(reader, c) {
			r.pass(e, "Looked", []place{p}, ampersand(r.typeOf(object))+object.Name)
		}
	}
}

// readBy returns the variable whose count e may read: directly, or by calling reader on it.
func (r *rewriter) readBy(at inspector.Cursor, e ast.Expr) (object *ast.Ident, reader *types.Func) {
	place := convention.Loaded(r.Info, e)
	switch call, isCall := e.(*ast.CallExpr); {
	case place != nil:
	case isCall:
		method, ok := call.Fun.(*ast.SelectorExpr)
		if reader = typeutil.StaticCallee(r.Info, call); !ok || reader == nil || reader.Signature().Results().Len() != 1 {
			return nil, nil
		}
		place = method.X
	case typekind.IsInteger(r.typeOf(e)) && r.counters.At(syntax.Place(r.Info, e)) != nil:
		switch at.Parent().Node().(type) {
		case *ast.UnaryExpr, *ast.ParenExpr, *ast.SelectorExpr: // it may be the address that is wanted
		default:
			place = e
		}
	}
	for place != nil {
		switch inner := syntax.Place(r.Info, place).(type) {
		case *ast.SelectorExpr:
			place = inner.X
		case *ast.Ident:
			if _, ok := r.Info.Uses[inner].(*types.Var); ok {
				return inner, reader
			}
			return nil, nil
		default:
			return nil, nil
		}
	}
	return nil, nil
}

// decides reports whether the value at may steer the release, and is not only asserted, logged or read later.
func decides(at inspector.Cursor) bool {
	return len(slices.Collect(at.Enclosing((*ast.ExprStmt)(nil), (*ast.DeferStmt)(nil), (*ast.GoStmt)(nil), (*ast.FuncLit)(nil)))) == 0
}

// firstLowering returns where the function first changes c, or leaves that to another release.
func (r *rewriter) firstLowering(decl *ast.FuncDecl, c *convention.Counter) token.Pos {
	for n := range ast.Preorder(decl.Body) {
		call, _ := n.(*ast.CallExpr)
		if r.changes(n, c) || call != nil && c.IsRelease(typeutil.StaticCallee(r.Info, call)) {
			return n.Pos()
		}
	}
	return token.NoPos
}

func (r *rewriter) changes(n ast.Node, c *convention.Counter) bool {
	return slices.ContainsFunc(convention.Changes(r.Info, n), func(change convention.Change) bool { return r.counters.Of(change) == c })
}

// comparesWithOne tells a function that looks for the last reference from one that only guards against zero.
func (r *rewriter) comparesWithOne(decl *ast.FuncDecl, c *convention.Counter) bool {
	for test := range syntax.Comparisons(r.Info, decl.Body) {
		limit, exact := constant.Int64Val(constant.ToInt(r.Info.Types[test.Y].Value))
		if test.Op == token.LSS || test.Op == token.GEQ { // < 1 is <= 0
			limit--
		}
		if exact && (limit > 0 || c.ZeroIsOne) {
			return true
		}
	}
	return false
}

// onlyReads reports whether fn is a function of this package that reads c, and does not change it.
func (r *rewriter) onlyReads(fn *types.Func, c *convention.Counter) bool {
	at, ok := r.root.FindByPos(fn.Origin().Pos(), fn.Origin().Pos()+1)
	if !ok || fn.Pkg() != r.Types || c.IsRelease(fn) {
		return false
	}
	_, decl := r.function(at)
	return decl != nil && decl.Body != nil && r.counters.Mentions(decl.Body, c) && r.firstLowering(decl, c) == token.NoPos
}
