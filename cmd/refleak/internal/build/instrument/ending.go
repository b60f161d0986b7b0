package instrument

import (
	"go/ast"
	"go/token"

	"github.com/refleak/refleak/internal/convention/syntax"
)

// noteEnding learns, from what a release method compares the count with once
// it has changed it, at which value the object ends.
func (r *rewriter) noteEnding(body *ast.BlockStmt, c *counter, change ast.Node) {
	var withOne, withZero, orBelow, below bool
	for _, test := range r.comparisons(body) {
		if max(test.X.End(), test.Y.End()) < change.End() {
			continue
		}
		switch test.Op.String() + r.pkg.Info.Types[test.Y].Value.ExactString() {
		case "==1", "!=1":
			// A variable may have the value from before, and so may a sum.
			_, isSum := ast.Unparen(test.X).(*ast.BinaryExpr)
			withOne = withOne || !isSum && r.mentions(test.X, c)
		case "==0", "!=0":
			withZero = true
		case "<=0", ">0", "<1", ">=1":
			orBelow = true
		case "<0":
			below = true
		}
	}
	c.endsAtOne = c.endsAtOne || withOne && !withZero && !orBelow && !c.zeroIsOne
	c.firstIsOptional = c.firstIsOptional || orBelow && !withZero && !below && !c.fresh
}

// comparisons returns those in body that have a constant, with that on the right. A case of a switch is one too.
func (r *rewriter) comparisons(body *ast.BlockStmt) (tests []ast.BinaryExpr) {
	add := func(x ast.Expr, op token.Token, y ast.Expr) {
		if r.pkg.Info.Types[y].Value != nil {
			tests = append(tests, ast.BinaryExpr{X: x, Op: op, Y: y})
		}
	}
	for n := range ast.Preorder(body) {
		if test, ok := n.(*ast.BinaryExpr); ok && syntax.Mirror(test.Op) != token.ILLEGAL {
			add(test.X, test.Op, test.Y)
			add(test.Y, syntax.Mirror(test.Op), test.X)
		} else if s, ok := n.(*ast.SwitchStmt); ok && s.Tag != nil {
			for _, clause := range s.Body.List {
				for _, value := range clause.(*ast.CaseClause).List {
					add(s.Tag, token.EQL, value)
				}
			}
		}
	}
	return tests
}
