package convention

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/refleak/refleak/internal/convention/syntax"
)

// isBrief reports whether the method does nothing but the moves, under locks and checks.
func (m *methodScan) isBrief(moves []move) bool {
	for _, stmt := range m.decl.Body.List {
		moved := slices.ContainsFunc(moves, func(mv move) bool { return syntax.Encloses(stmt, mv.node) })
		if _, returns := stmt.(*ast.ReturnStmt); !moved && !returns && !m.isGuard(stmt) || m.forwardsSometimes(stmt, moves) {
			return false
		}
	}
	return !m.contains(func(n ast.Node) bool {
		if _, isFunc := n.(*ast.FuncLit); isFunc || handsOn(n) {
			return true
		}
		assign, ok := n.(*ast.AssignStmt)
		return ok && !isIdent(assign.Lhs[0]) && !slices.ContainsFunc(moves, func(mv move) bool { return mv.node == n })
	})
}

// forwardsSometimes reports whether stmt leaves it to a condition, other than a test for nil, whether
// another method is asked to move the count. A file that loses its last link may drop its own reference so.
func (m *methodScan) forwardsSometimes(stmt ast.Stmt, moves []move) bool {
	branch, ok := stmt.(*ast.IfStmt)
	if !ok || canFail(m.fn.Signature()) && moves[0].op != Release {
		return false
	}
	if test, ok := branch.Cond.(*ast.BinaryExpr); ok && m.pkg.Info.Types[test.Y].IsNil() {
		return false
	}
	return slices.ContainsFunc(moves, func(mv move) bool { return !m.isDirect(mv) && syntax.Encloses(branch.Body, mv.node) })
}

// isGuard reports whether stmt takes or drops a lock, asserts something, or tolerates a nil receiver or a spent count.
func (m *methodScan) isGuard(stmt ast.Stmt) bool {
	switch stmt := stmt.(type) {
	case *ast.DeferStmt:
		return isIncidental(stmt.Call)
	case *ast.ExprStmt:
		call, ok := stmt.X.(*ast.CallExpr)
		return ok && isIncidental(call)
	case *ast.IfStmt:
		if test, ok := stmt.Cond.(*ast.BinaryExpr); ok && test.Op == token.EQL && isIdent(test.X) && m.pkg.Info.Types[test.Y].IsNil() {
			return m.pkg.Info.Uses[test.X.(*ast.Ident)] == m.recv
		}
		if _, returns := syntax.Last(stmt.Body.List).(*ast.ReturnStmt); returns && len(m.moves) > 0 && m.searchFor(m.moves[0]).test(stmt.Cond) > unrelated {
			return true
		}
		return stmt.Else == nil && (fails(m.pkg.Info, stmt.Body.List) || !slices.ContainsFunc(stmt.Body.List, func(s ast.Stmt) bool { return !m.isGuard(s) }))
	}
	return false
}

// handsOn reports whether n passes something to another goroutine, or waits for one, as a semaphore does.
func handsOn(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.GoStmt, *ast.SendStmt, *ast.SelectStmt:
		return true
	case *ast.UnaryExpr:
		return n.Op == token.ARROW
	case *ast.CallExpr:
		return syntax.CalleeName(n) == "Wait"
	}
	return false
}

// returnsWork reports whether the method returns what a counted field's other methods say, and so is there to use that:
//
//	func (d *Dict) Size() int { d.words.Retain(); return d.words.Len() }
func (m *methodScan) returnsWork(moves []move) bool {
	return moves[0].inner != nil && m.fn.Signature().Results().Len() > 0 && !m.alwaysReturns(func(e ast.Expr) bool {
		_, isCall := e.(*ast.CallExpr)
		return !isCall || slices.ContainsFunc(moves, func(mv move) bool { return syntax.Encloses(e, mv.node) })
	})
}
