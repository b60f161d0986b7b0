package instrument

import (
	"go/ast"
	"go/types"

	"github.com/refleak/refleak/internal/convention"
)

// This file rewrites the methods after which, as a convention says, a reference
// is no longer owed, although the count stays as it is.

// keepMethod starts such a method with a call of probe.Kept.
func (r *rewriter) keepMethod(decl *ast.FuncDecl) {
	fn, ok := r.pkg.Info.Defs[decl.Name].(*types.Func)
	if !ok || decl.Recv == nil || decl.Body == nil {
		return
	}
	if receiver := fn.Signature().Recv(); receiver.Name() != "" && receiver.Name() != "_" && r.keeps(receiver.Type(), fn) {
		r.prepend(decl.Body, alias+".Kept("+receiver.Name()+")")
	}
}

// keepPromoted deals, at its call, with one that the type gets from a field, and which knows nothing of the count.
func (r *rewriter) keepPromoted(method *ast.SelectorExpr) {
	s := r.pkg.Info.Selections[method]
	if s == nil || s.Kind() != types.MethodVal || len(s.Index()) == 1 {
		return
	}
	if fn := s.Obj().(*types.Func); r.keeps(s.Recv(), fn) && !r.keeps(fn.Signature().Recv().Type(), fn) {
		r.wrap(method.X, alias+".Kept(", ")")
	}
}

func (r *rewriter) keeps(receiver types.Type, method *types.Func) bool {
	if pointee(receiver) == nil || isRefcnt(receiver) || isRefcnt(method.Signature().Recv().Type()) {
		return false
	}
	t := r.conventions.Type(receiver)
	return t != nil && t.Op(method.Name()) == convention.Keep
}
