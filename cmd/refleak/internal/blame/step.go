package blame

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/syntax"
)

// A route is how a function passes a reference to its caller.
type route struct {
	kind routeKind
	// index is that of the result or the argument.
	index int
	// first is set for an object's first reference, which cannot be for the
	// own use of a function that was handed the object.
	first bool
}

type routeKind uint8

const (
	kept        routeKind = iota // it does not: the function has the duty
	viaCounter                   // the frame is the change to the count itself
	viaReceiver                  // as Retain does
	viaArgument                  // as an init function does
	viaResult                    // as a constructor does
)

// A step is the place in one frame where the reference comes into being.
type step struct {
	function ast.Node // a FuncDecl or a FuncLit
	// value is the expression that yields the reference. It is nil if the
	// reference was added to subject instead.
	value   ast.Expr
	result  int
	subject ast.Expr
	end     token.Pos
}

// find locates the step on a line that called callee, which passed the reference on by from.
func (f *file) find(line int, callee string, from route) (best step, found bool) {
	bestScore := 0
	ast.PreorderStack(f.syntax, nil, func(n ast.Node, stack []ast.Node) bool {
		if f.line(n.Pos()) > line || f.line(n.End()) < line {
			return false
		}
		var s step
		var score int
		if from.kind == viaCounter {
			s, score = f.change(n, line)
		} else {
			s, score = f.call(n, line, callee, from)
		}
		if score > bestScore {
			for _, outer := range slices.Backward(stack) {
				if bodyOf(outer) != nil {
					s.function, s.end = outer, n.End()
					best, bestScore = s, score
					break
				}
			}
		}
		return true
	})
	return best, bestScore > 0
}

// change scores n as the thing on the line that raised a count.
func (f *file) change(n ast.Node, line int) (step, int) {
	for _, c := range convention.Changes(f.info, n) {
		if c.MayRaise() && (c.Verb != convention.Store || n == c.Call) {
			return step{subject: c.Target}, 3
		}
	}
	switch n := n.(type) {
	case *ast.CallExpr:
		if name := syntax.CalleeName(n); name == "new" || name == "Get" {
			return step{value: n}, 2
		}
		if method, ok := n.Fun.(*ast.SelectorExpr); ok && (naming.Raises(method.Sel.Name) || method.Sel.Name == "Init") {
			return step{subject: method.X}, 3 // one of refcnt's, whose frames are left out
		}
	case *ast.UnaryExpr:
		if _, ok := n.X.(*ast.CompositeLit); ok && f.line(n.Pos()) == line {
			return step{value: n}, 2
		}
	case *ast.CompositeLit:
		if f.line(n.Pos()) == line {
			return step{value: n}, 1
		}
	case *ast.TypeAssertExpr:
		return step{value: n}, 2
	case *ast.ReturnStmt: // of what a free list had
		if len(n.Results) > 0 && f.line(n.Pos()) == line {
			return step{value: n.Results[0]}, 1
		}
	case *ast.AssignStmt:
		if f.line(n.End()) == line {
			return step{subject: n.Lhs[0]}, 1
		}
	case *ast.ValueSpec:
		return step{subject: n.Names[0]}, 1
	}
	return step{}, 0
}

// call scores n as the call that the line made. One through a function value has no name to go by.
func (f *file) call(n ast.Node, line int, callee string, from route) (step, int) {
	call, ok := n.(*ast.CallExpr)
	if !ok || f.line(call.Lparen) != line {
		return step{}, 0
	}
	score := 2
	if tv := f.info.Types[call.Fun]; tv.IsBuiltin() || tv.IsType() {
		return step{}, 0
	} else if syntax.CalleeName(call) == callee {
		score = 3
	}
	if from.kind == viaResult {
		return step{value: call, result: from.index}, score
	}
	if from.kind == viaArgument {
		if from.index >= len(call.Args) {
			return step{}, 0
		}
		return step{subject: call.Args[from.index]}, score
	}
	if method, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		return step{subject: method.X}, score
	}
	return step{}, 0
}
