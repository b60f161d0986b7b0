package instrument

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/convention"
)

// A rewriter instruments one file.
type rewriter struct {
	editor
	pkg         convention.Package
	conventions *convention.Set
	counters    *counters
	// readers has the methods that mention a counter.
	readers map[*types.Func]*counter
	result  *Result
	// release is the method being rewritten, if it gives a reference up.
	release *release
	// handled has the mentions of a counter that an enclosing node has dealt with.
	handled map[ast.Expr]bool
	// samples has the values that are made only to be compared.
	samples map[ast.Expr]bool
	fresh   map[types.Object]bool
	pooled  map[types.Object]bool
}

func (r *rewriter) visit(n ast.Node, stack []ast.Node) bool {
	switch n := n.(type) {
	case *ast.FuncDecl:
		r.enterFunction(n)
		r.keepMethod(n)
	case *ast.IncDecStmt:
		r.incDec(n)
	case *ast.AssignStmt:
		r.assignToCounter(n)
		r.notePooled(n)
		r.assignToOwner(n, stack[len(stack)-1])
	case *ast.ExprStmt:
		r.initOfPart(n, stack[len(stack)-1])
	case *ast.DeclStmt:
		r.declareOwner(n)
	case *ast.CallExpr:
		r.atomicFunction(n)
		r.allocation(n)
		r.handOver(n)
	case *ast.SelectorExpr:
		r.atomicMethod(n, stack[len(stack)-1])
		r.allocationCheck(n)
		r.keepPromoted(n)
	case *ast.UnaryExpr:
		r.addressOfLiteral(n)
		r.addressOfCounter(n)
	case *ast.CompositeLit:
		r.literal(n, stack)
	case *ast.TypeAssertExpr:
		r.takeFromPool(n)
	case *ast.Ident, *ast.StarExpr:
		r.leave(n.(ast.Expr), stack)
	}
	return true
}

// allocationCheck keeps the tracker's allocations out of a test that counts its own.
func (r *rewriter) allocationCheck(e *ast.SelectorExpr) {
	if fn, ok := r.pkg.Info.Uses[e.Sel].(*types.Func); ok && fn.FullName() == "testing."+allocsPerRun {
		r.wrap(e, alias+".Unobserved(", ")")
	}
}

// gap records the first of each kind of change to a count that the rewritten code will not see.
func (r *rewriter) gap(n ast.Node, c *counter, what string) {
	at := r.pkg.Fset.Position(n.Pos())
	gap := fmt.Sprintf(" %s the count of %s, so its leaks may be missed or put on the wrong line", what, c.owner)
	if !slices.ContainsFunc(r.result.Gaps, func(known string) bool { return strings.HasSuffix(known, gap) }) {
		r.result.Gaps = append(r.result.Gaps, fmt.Sprintf("%s:%d%s", filepath.Base(at.Filename), at.Line, gap))
	}
}

func (r *rewriter) typeOf(e ast.Expr) types.Type {
	if t := r.pkg.Info.TypeOf(e); t != nil {
		return t
	}
	return types.Typ[types.Invalid]
}

// repeatable reports whether evaluating e twice is the same as evaluating it once.
func (r *rewriter) repeatable(e ast.Expr) bool {
	if r.file.Line(e.Pos()) != r.file.Line(e.End()) {
		return false
	}
	pure := true
	ast.Inspect(e, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			pure = pure && r.pkg.Info.Types[n.Fun].IsType()
		case *ast.UnaryExpr:
			pure = pure && n.Op != token.ARROW
		case *ast.CompositeLit:
			pure = false
		}
		return pure
	})
	return pure
}

// pointee returns what t points to, or nil.
func pointee(t types.Type) types.Type {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		return p.Elem()
	}
	return nil
}
