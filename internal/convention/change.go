package convention

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/refleak/refleak/internal/convention/typekind"
)

// A step is how a statement moves an integer.
type step uint8

const (
	stepNone step = iota
	stepUp
	stepDown
	stepOne   // sets it to one
	stepOther // adds an amount other than one
)

// A change is a statement or call that moves the integer at target.
type change struct {
	node   ast.Node
	target ast.Expr
	step   step
}

// changeOf recognises ++, --, += and -=, a store of one, their atomic forms, and a wait group's Add and Done.
// Scope is the function that n lies in.
func changeOf(info *types.Info, scope, n ast.Node) (change, bool) {
	c := change{node: n}
	switch n := n.(type) {
	case *ast.IncDecStmt:
		c.target, c.step = n.X, stepUp
		if n.Tok == token.DEC {
			c.step = stepDown
		}
	case *ast.AssignStmt:
		if len(n.Lhs) != 1 || len(n.Rhs) != 1 {
			break
		}
		c.target = n.Lhs[0]
		switch n.Tok {
		case token.ADD_ASSIGN:
			c.step = stepBy(info, n.Rhs[0])
		case token.SUB_ASSIGN:
			c.step = stepBy(info, n.Rhs[0]).reversed()
		case token.ASSIGN:
			c.step = stepTo(info, c.target, n.Rhs[0])
		}
	case *ast.CallExpr:
		c.target, c.step = atomicChange(info, scope, n)
		return c, c.step != stepNone
	}
	return c, c.step != stepNone && info.TypeOf(c.target) != nil && typekind.IsInteger(info.TypeOf(c.target))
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
	case isConstant(info, amount, 1):
		return stepUp
	case isConstant(info, amount, -1), isConstant(info, amount, math.MaxUint32):
		return stepDown
	}
	if v := info.Types[amount].Value; v != nil && v.Kind() == constant.Int && constant.Compare(v, token.EQL, constant.MakeUint64(math.MaxUint64)) {
		return stepDown
	}
	return stepOther
}

// stepTo classifies the replacement of old by next: a constant one, or old plus something.
func stepTo(info *types.Info, old, next ast.Expr) step {
	if isConstant(info, next, 1) {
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

// atomicVerbs start the names of the functions and methods that change an atomic integer.
var atomicVerbs = []string{"Add", "Sub", "Inc", "Dec", "Done", "Store", "Racy", "CompareAndSwap", "CAS"}

func isAtomicVerb(name string) bool {
	return slices.ContainsFunc(atomicVerbs, func(verb string) bool { return strings.HasPrefix(name, verb) })
}

func atomicChange(info *types.Info, scope ast.Node, call *ast.CallExpr) (ast.Expr, step) {
	sel, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || !isAtomicVerb(sel.Sel.Name) {
		return nil, stepNone
	}
	fn := typeutil.StaticCallee(info, call)
	if fn == nil || fn.Pkg() == nil {
		return nil, stepNone
	}
	target, args, verb := sel.X, call.Args, strings.TrimPrefix(fn.Name(), "Racy")
	if named := receiverOf(fn); named == nil && fn.Pkg().Path() == "sync/atomic" && len(args) > 0 {
		target, args = args[0], args[1:]
		verb = verb[:max(strings.Index(verb, "Int"), strings.Index(verb, "Uint"), 0)]
	} else if named == nil || !isAtomicInteger(named) && !isWaitGroup(named) {
		return nil, stepNone
	}
	switch {
	case verb == "Inc" && len(args) == 0:
		return target, stepUp
	case (verb == "Dec" || verb == "Done") && len(args) == 0:
		return target, stepDown
	case verb == "Add" && len(args) == 1:
		return target, stepBy(info, args[0])
	case verb == "Sub" && len(args) == 1:
		return target, stepBy(info, args[0]).reversed()
	case verb == "Store" && len(args) == 1:
		return target, stepTo(info, nil, args[0])
	case (verb == "CompareAndSwap" || verb == "CAS") && len(args) == 2:
		next := args[1]
		if id, ok := next.(*ast.Ident); ok {
			next = cmp.Or(definition(info, scope, info.Uses[id]), next)
		}
		if s := stepTo(info, args[0], next); s != stepOne {
			return target, s
		}
	}
	return nil, stepNone
}

// isAtomicInteger recognises sync/atomic's integers, and the libraries that imitate them, by shape.
func isAtomicInteger(named *types.Named) bool {
	load := methodOf(named, "Load")
	return load != nil && methodOf(named, "Store") != nil && methodOf(named, "Add") != nil &&
		load.Signature().Results().Len() == 1 && typekind.IsInteger(load.Signature().Results().At(0).Type())
}

func isWaitGroup(t types.Type) bool {
	named := namedOf(t)
	return named != nil && keyOf(named) == typeKey{"sync", "WaitGroup"}
}

// MayCount reports, from syntax alone, whether a method in files may lower a count.
// If not, the files declare no counter of their own.
func MayCount(files []*ast.File) bool {
	for _, f := range files {
		for _, decl := range f.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv != nil && fn.Body != nil && mayLower(fn.Body) {
				return true
			}
		}
	}
	return false
}

func mayLower(body *ast.BlockStmt) (found bool) {
	ast.Inspect(body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.IncDecStmt:
			found = found || n.Tok == token.DEC && !isIdent(n.X)
		case *ast.AssignStmt:
			_, arithmetic := n.Rhs[0].(*ast.BinaryExpr)
			found = found || !isIdent(n.Lhs[0]) && (n.Tok == token.SUB_ASSIGN || n.Tok == token.ADD_ASSIGN || arithmetic)
		case *ast.SelectorExpr:
			found = found || isAtomicVerb(n.Sel.Name)
		}
		return !found
	})
	return found
}
