package instrument

import (
	"go/ast"

	"golang.org/x/tools/go/types/typeutil"
)

// This file rewrites the calls that hand an object to a pool or the collector, or take it back:
//
//	pool.Put(p)   pool.Put(_refleak.Forget(p, &_refleak0, 0))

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

func (r *rewriter) takeFromPool(e *ast.TypeAssertExpr) {
	if e.Type == nil || r.callee(e.X) != "(*sync.Pool).Get" {
		return
	}
	if elem := pointee(r.typeOf(e)); elem != nil { // the form with ok has a tuple's type
		r.pass(e, "Born", r.counters.within(elem))
	}
}
