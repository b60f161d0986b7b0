package convention

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/refleak/refleak/internal/convention/syntax"
)

// A threshold is a test of a count that can tell the last release from the others.
type threshold uint8

const (
	noThreshold threshold = iota
	isZero                // n == 0
	isOne                 // n == 1
	atMostZero            // n <= 0, n < 1
	atMostOne             // n <= 1
	isNegative            // n < 0, n == -1
)

// thresholdOf classifies "count op limit". It is negated where the test is the opposite, as n > 0 is of n <= 0.
func thresholdOf(info *types.Info, op token.Token, limit ast.Expr) (t threshold, negated bool) {
	if opposite, ok := opposites[op]; ok {
		op, negated = opposite, true
	}
	for i, t := range thresholds[op] {
		if syntax.IsConstant(info, limit, int64(i-1)) || i == 0 && stepBy(info, limit) == stepDown {
			return t, negated
		}
	}
	return noThreshold, false
}

var (
	opposites = map[token.Token]token.Token{token.NEQ: token.EQL, token.GTR: token.LEQ, token.GEQ: token.LSS}
	// thresholds has what each comparison with -1, 0 and 1 tests for.
	thresholds = map[token.Token][3]threshold{
		token.EQL: {isNegative, isZero, isOne},
		token.LEQ: {isNegative, atMostZero, atMostOne},
		token.LSS: {isNegative, isNegative, atMostZero},
	}
)

// An ending is what a function that lowers a count compares it with.
type ending struct {
	before, after [isNegative + 1]bool // by whether the test sees the value from before the change
}

// ending reads every comparison of the count in the function.
func (z *zeroSearch) ending() (e ending) {
	for test := range syntax.Comparisons(z.pkg.Info, z.decl.Body) {
		if !z.isCount(test.X) {
			continue
		}
		t, _ := thresholdOf(z.pkg.Info, test.Op, test.Y)
		if z.isLowered(test.X) {
			e.after[t] = true
		} else {
			e.before[t] = true
		}
	}
	return e
}

// isLowered reports whether the value of the count that e has is the one that the change leaves.
func (z *zeroSearch) isLowered(e ast.Expr) bool {
	if name, ok := ast.Unparen(e).(*ast.Ident); ok && !z.isCounter(e) {
		e = syntax.Definition(z.pkg.Info, z.decl, z.pkg.Info.Uses[name])
	}
	_, isDifference := ast.Unparen(e).(*ast.BinaryExpr)
	return isDifference || e != nil && e.End() >= z.lowered.node.End()
}

// atOne reports whether the release that leaves one reference is the last:
//
//	if b.refs.Add(-1) == 1 { delete(interned, b) }
func (e ending) atOne() bool { return e.after[isOne] && !e.after[isZero] && !e.after[atMostZero] }

// mayStayAtOne reports whether the last release may leave the count as it finds it:
//
//	if b.refs.Load() == 1 || b.refs.Add(-1) == 0 { b.free() }
func (e ending) mayStayAtOne() bool { return e.before[isOne] || e.before[atMostOne] }

// toleratesZero reports whether a release of a count at zero frees the object like any last one:
//
//	if b.refs--; b.refs <= 0 { b.free() }
func (e ending) toleratesZero() bool {
	return e.after[atMostZero] && !e.after[isZero] && !e.after[isNegative]
}

// findsLast reports whether the function tells the last release from the others.
func (e ending) findsLast() bool { return e.after[isZero] || e.after[atMostZero] || e.mayStayAtOne() }
