package instrument

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/refleak/refleak/internal/convention/typekind"
)

// This file tells where a hook would change the order in which the program evaluates or initializes things.

// isStatic reports whether at is in a package-level initializer that calls nothing. A hook would
// give the package something to initialize, and so another turn. Its count is a fixture's anyway.
func (r *rewriter) isStatic(at inspector.Cursor) bool {
	for call := range at.Enclosing((*ast.CallExpr)(nil)) {
		if r.Info.Types[call.Node().(*ast.CallExpr)].Value != nil { // it is never made, as in len([...]T{{refs: 1}})
			return true
		}
	}
	if _, inFunction := innermostFunction(at); inFunction {
		return false
	}
	for spec := range at.Enclosing((*ast.ValueSpec)(nil)) {
		for inner := range spec.Preorder((*ast.CallExpr)(nil)) {
			call := inner.Node().(*ast.CallExpr)
			if _, inFunction := innermostFunction(inner); !inFunction && (r.isEvent(call) || r.isBuiltin(call, "make")) {
				return false
			}
		}
	}
	return true
}

// isReadLate reports whether the expression at reads a variable that a later call in its statement might
// change. The compiler makes the call first, but would not once a hook is wrapped around the expression:
//
//	use(&T{refs: 1, n: n}, next())
func (r *rewriter) isReadLate(at inspector.Cursor) bool {
	var reads bool
	at.Inspect(nil, func(inner inspector.Cursor) bool {
		name, _ := inner.Node().(*ast.Ident)
		v, _ := r.Info.Uses[name].(*types.Var)
		_, isFunction := inner.Node().(*ast.FuncLit)
		reads = reads || v != nil && !v.IsField() && !r.isOutOfReach(inner, v)
		return !isFunction && !r.isEvent(inner.Node())
	})
	for ; reads; at = at.Parent() {
		if _, isExpr := at.Node().(ast.Expr); !isExpr || r.isEvent(at.Node()) { // a call's arguments are read before it
			return false
		}
		for later, ok := at.NextSibling(); ok; later, ok = later.NextSibling() {
			if _, isExpr := later.Node().(ast.Expr); isExpr && r.hasEvent(later.Node()) {
				return true
			}
		}
	}
	return false
}

// isOutOfReach reports whether no call can change what the use of v reads: v is local, is read
// as a whole, no closure shares it, and nothing takes its address or that of a part of it.
func (r *rewriter) isOutOfReach(use inspector.Cursor, v *types.Var) bool {
	function, inFunction := innermostFunction(use)
	if !inFunction || v.Pos() < function.Node().Pos() || v.Pos() > function.Node().End() {
		return false
	}
	for other := range function.Preorder((*ast.Ident)(nil)) {
		if r.Info.Uses[other.Node().(*ast.Ident)] != v {
			continue
		}
		within, _ := innermostFunction(other)
		switch unparen(other).ParentEdgeKind() {
		case edge.UnaryExpr_X, edge.SelectorExpr_X, edge.IndexExpr_X, edge.SliceExpr_X, edge.StarExpr_X:
			if other == use || !typekind.IsPointer(v.Type()) || unparen(other).ParentEdgeKind() == edge.UnaryExpr_X {
				return false
			}
		}
		if within != function {
			return false
		}
	}
	// A conversion of a slice, as string(b), reads its elements.
	return !typekind.IsCollection(v.Type()) || unparen(use).ParentEdgeKind() != edge.CallExpr_Args
}

func (r *rewriter) hasEvent(n ast.Node) (found bool) {
	ast.Inspect(n, func(n ast.Node) bool {
		_, isFunction := n.(*ast.FuncLit)
		found = found || r.isEvent(n)
		return !found && !isFunction
	})
	return found
}
