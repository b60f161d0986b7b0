package convention

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"iter"
	"math"

	"github.com/refleak/refleak/internal/convention/syntax"
)

// A step is how far a change moves an integer.
type step uint8

const (
	stepNone step = iota
	stepUp
	stepDown
	stepOne   // sets it to one
	stepOther // adds an amount other than one
)

// steps returns the changes in n that move an integer as counting does. Scope is the function that n lies in.
func steps(info *types.Info, scope, n ast.Node) iter.Seq2[Change, step] {
	return func(yield func(Change, step) bool) {
		for _, c := range Changes(info, n) {
			if s := c.step(info, scope); s != stepNone && !yield(c, s) {
				return
			}
		}
	}
}

func (c Change) step(info *types.Info, scope ast.Node) step {
	switch {
	case c.Verb == Inc:
		return stepUp
	case c.Verb == Dec:
		return stepDown
	case len(c.Operands) == 0:
	case c.Verb == Add:
		return stepBy(info, c.Operands[0])
	case c.Verb == Sub:
		return stepBy(info, c.Operands[0]).reversed()
	case c.Verb == Store && c.Call == nil:
		return stepTo(info, c.Target, unclamped(info, scope, c.Operands[0]))
	case c.Verb == Store, c.Verb == Swap:
		return stepTo(info, nil, c.Operands[0])
	case c.Verb == CompareAndSwap:
		next := c.Operands[1]
		if id, ok := next.(*ast.Ident); ok {
			next = cmp.Or(syntax.Definition(info, scope, info.Uses[id]), next)
		}
		if s := stepTo(info, c.Operands[0], next); s != stepOne {
			return s
		}
	}
	return stepNone
}

func (s step) reversed() step {
	switch s {
	case stepUp:
		return stepDown
	case stepDown:
		return stepUp
	}
	return s
}

// stepBy classifies an amount to add. Unsigned atomics subtract one by adding all ones.
func stepBy(info *types.Info, amount ast.Expr) step {
	switch {
	case syntax.IsConstant(info, amount, 1):
		return stepUp
	case syntax.IsConstant(info, amount, -1), syntax.IsConstant(info, amount, math.MaxUint32):
		return stepDown
	}
	if v := info.Types[amount].Value; v != nil && v.Kind() == constant.Int && constant.Compare(v, token.EQL, constant.MakeUint64(math.MaxUint64)) {
		return stepDown
	}
	return stepOther
}

// stepTo classifies the replacement of old by next: a constant one, or old plus something.
func stepTo(info *types.Info, old, next ast.Expr) step {
	if syntax.IsConstant(info, next, 1) {
		return stepOne
	}
	sum, ok := ast.Unparen(next).(*ast.BinaryExpr)
	if !ok || sum.Op != token.ADD && sum.Op != token.SUB || old != nil && types.ExprString(sum.X) != types.ExprString(old) {
		return stepNone
	}
	if sum.Op == token.SUB {
		return stepBy(info, sum.Y).reversed()
	}
	return stepBy(info, sum.Y)
}

// unclamped returns the arithmetic behind a variable, or behind a guard against underflow:
//
//	n := b.refs + 1; b.refs = n
//	b.refs = max(b.refs-1, 0)
func unclamped(info *types.Info, scope ast.Node, e ast.Expr) ast.Expr {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if sum, ok := syntax.Definition(info, scope, info.Uses[e]).(*ast.BinaryExpr); ok {
			return sum
		}
	case *ast.CallExpr:
		for i := 0; len(e.Args) == 2 && i < 2 && syntax.CalleeName(e) == "max"; i++ {
			if syntax.IsConstant(info, e.Args[i], 0) {
				return e.Args[1-i]
			}
		}
	}
	return e
}
