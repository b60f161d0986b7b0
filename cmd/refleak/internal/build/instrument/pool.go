package instrument

import (
	"go/ast"

	"golang.org/x/tools/go/types/typeutil"
)

// This file rewrites the calls that hand an object to a pool or the collector, or take it back:
//
//	pool.Put(p)       pool.Put(_refleak.Forget(p, &_refleak0, 0))
//	pool.Get().(*T)   _refleak.Taken[*T](pool.Get(), &_refleak0, 0).(*T)

func (r *rewriter) callee(e ast.Expr) string {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		if fn := typeutil.StaticCallee(r.pkg.Info, call); fn != nil {
			return fn.FullName()
		}
	}
	return ""
}

// handOver ends the history of an object that a pool or the collector takes
// over. Some pools hold their objects with the count already set for the next
// user. A finalizer would never run while the tracker holds its object.
func (r *rewriter) handOver(call *ast.CallExpr) {
	callee := r.callee(call)
	collector := callee == "runtime.AddCleanup" || callee == "runtime.SetFinalizer" && !r.pkg.Info.Types[call.Args[len(call.Args)-1]].IsNil()
	if !collector && callee != "(*sync.Pool).Put" {
		return
	}
	if elem := pointee(r.typeOf(call.Args[0])); elem != nil {
		places := r.counters.within(elem)
		r.pass(call.Args[0], "Forget", places)
		if collector && len(places) > 0 {
			r.gap(call, places[0].counter, "leaves to the garbage collector")
		}
	}
}

func (r *rewriter) isPoolGet(e ast.Expr) bool { return r.callee(e) == "(*sync.Pool).Get" }

// notePooled remembers a variable that has what a pool gave, with its type yet to be asserted.
func (r *rewriter) notePooled(s *ast.AssignStmt) {
	if name, ok := s.Lhs[0].(*ast.Ident); ok && r.isPoolGet(s.Rhs[0]) {
		r.pooled[r.pkg.Info.ObjectOf(name)] = true
	}
}

// takeFromPool starts the history of an object that waited with its count set.
// It wraps the operand, since the assertion may have two results.
func (r *rewriter) takeFromPool(e *ast.TypeAssertExpr) {
	name, _ := ast.Unparen(e.X).(*ast.Ident)
	variable := r.pkg.Info.Uses[name]
	if e.Type == nil || !r.isPoolGet(e.X) && (variable == nil || !r.pooled[variable]) {
		return
	}
	delete(r.pooled, variable) // by a later assertion, the object may have been released
	if elem := pointee(r.typeOf(e.Type)); elem != nil && r.repeatable(e.Type) {
		r.pass(e.X, "Taken["+r.text(e.Type)+"]", r.counters.within(elem))
	}
}
