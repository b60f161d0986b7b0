package instrument

import "go/ast"

// noteEnding learns, from what a release method compares the count with once
// it has changed it, at which value the object ends.
func (r *rewriter) noteEnding(body *ast.BlockStmt, c *counter, change ast.Node) {
	var withOne, withZero, orBelow, below bool
	for n := range ast.Preorder(body) {
		test, ok := n.(*ast.BinaryExpr)
		if !ok || test.End() < change.End() || r.pkg.Info.Types[test.Y].Value == nil {
			continue
		}
		switch test.Op.String() + r.pkg.Info.Types[test.Y].Value.ExactString() {
		case "==1", "!=1":
			withOne = withOne || r.mentions(test.X, c) // a variable may have the value from before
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
