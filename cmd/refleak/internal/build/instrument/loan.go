package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/syntax"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// This file accounts for every use of a count's address, so that no change can go unnoticed. An
// address that stays in the package's own variables is followed there. Any other use is a gap.
//
//	decrement(&x.refs)                   decrement(h.Lent(f, x, &x.refs))
//	func decrement(n *int) { *n-- }      func decrement(n *int) { h.Plain(nil, h.Sub, nil, &*n, 1) }

// loans has the variables that may hold the address of a count, with one of the counters.
type loans map[types.Object]*convention.Counter

func (l loans) counterOf(info *types.Info, target ast.Expr) *convention.Counter {
	name, _ := syntax.Place(info, target).(*ast.Ident)
	return l[info.Uses[name]]
}

func (l loans) has(info *types.Info, target ast.Expr) bool { return l.counterOf(info, target) != nil }

func (p *packageRewriter) findLoans() {
	p.loans = loans{}
	for at := range p.root.Preorder((*ast.SelectorExpr)(nil), (*ast.Ident)(nil)) {
		name, _ := at.Node().(*ast.Ident)
		if c := p.counters.At(at.Node().(ast.Expr)); c != nil && !c.HasOwnType() && at.ParentEdgeKind() != edge.SelectorExpr_Sel && p.Info.Defs[name] == nil {
			p.follow(at, c)
		}
	}
}

// follow looks at what is done with the count, or the pointer to it, that the expression at stands for.
func (p *packageRewriter) follow(at inspector.Cursor, c *convention.Counter) {
	at = p.outermost(at)
	e := at.Node().(ast.Expr)
	switch parent := at.Parent().Node().(type) {
	case *ast.SelectorExpr:
		if !p.isPlainMethod(at.Parent(), parent) {
			p.gap(e, c, "uses its "+parent.Sel.Name)
		}
		return
	case *ast.RangeStmt:
		if parent.X != e {
			p.gap(e, c, "ranges into it")
		}
		return
	}
	if !typekind.IsPointer(p.typeOf(e)) && p.typeOf(e) != types.Typ[types.UnsafePointer] || p.isUsedOnTheSpot(at) {
		return
	}
	v := p.receivingVariable(at)
	if v == nil {
		p.gap(e, c, "passes its address on")
	} else if p.loans[v] == nil {
		p.loans[v] = c
		for use := range p.scopeOf(v).Preorder((*ast.Ident)(nil)) {
			if p.Info.Uses[use.Node().(*ast.Ident)] == v {
				p.follow(use, c)
			}
		}
	}
}

// outermost returns the largest expression around at that only is, or points to, the same place.
func (p *packageRewriter) outermost(at inspector.Cursor) inspector.Cursor {
	place := at.Node()
	for {
		if parent, ok := at.Parent().Node().(ast.Expr); !ok || syntax.Place(p.Info, parent) != place {
			return at
		}
		at = at.Parent()
	}
}

// isPlainMethod reports whether the selection from a count is a change that is rewritten, or cannot be one.
func (p *packageRewriter) isPlainMethod(at inspector.Cursor, e *ast.SelectorExpr) bool {
	fn, ok := p.Info.Uses[e.Sel].(*types.Func)
	if !ok {
		return false
	}
	if verb := convention.VerbOf(fn); verb != convention.NoVerb {
		return verb == convention.Read || unparen(at).ParentEdgeKind() == edge.CallExpr_Fun
	}
	return !typekind.IsPointer(fn.Signature().Recv().Type()) || fn.Pkg().Path() == "sync" ||
		slices.ContainsFunc([]string{"Load", "Get", "String", "Marshal"}, func(word string) bool { return strings.HasPrefix(fn.Name(), word) })
}

// isUsedOnTheSpot reports whether the address at goes nowhere but into an atomic operation, a comparison, a function that only looks or a counter's own field.
func (p *packageRewriter) isUsedOnTheSpot(at inspector.Cursor) bool {
	switch parent := at.Parent().Node().(type) {
	case *ast.BinaryExpr:
		return true
	case *ast.CallExpr:
		callee := typeutil.StaticCallee(p.Info, parent)
		isConstant := p.Info.Types[parent].Value != nil // unsafe.Sizeof(x.refs)
		return isConstant || callee != nil && onlyLooks(callee) || convention.Loaded(p.Info, parent) != nil || len(convention.Changes(p.Info, parent)) > 0
	case *ast.AssignStmt:
		if at.ParentEdgeKind() == edge.AssignStmt_Lhs {
			return true
		}
		field, ok := parent.Lhs[min(at.ParentEdgeIndex(), len(parent.Lhs)-1)].(*ast.SelectorExpr)
		return ok && p.counters.At(field) != nil
	}
	for literal := range at.Enclosing((*ast.CompositeLit)(nil)) {
		for field, value := range syntax.Elements(p.Info, literal.Node().(*ast.CompositeLit)) {
			if value == at.Node() {
				return p.counters.OfField(field) != nil
			}
		}
	}
	return false
}

// onlyLooks reports whether fn is known to write through none of its arguments: it pools, prints or compares them.
func onlyLooks(fn *types.Func) bool {
	switch fn.Pkg().Path() {
	case "log", "log/slog", "testing", "github.com/stretchr/testify/assert", "github.com/stretchr/testify/require":
		return true
	case "fmt":
		return !strings.Contains(strings.ToLower(fn.Name()), "scan")
	}
	return fn.FullName() == "(*sync.Pool).Put" || fn.FullName() == "reflect.DeepEqual"
}

// receivingVariable returns the local variable, or the parameter of a function of this package, that gets the value at.
func (p *packageRewriter) receivingVariable(at inspector.Cursor) *types.Var {
	var v *types.Var
	switch parent, i := at.Parent().Node(), at.ParentEdgeIndex(); at.ParentEdgeKind() {
	case edge.AssignStmt_Rhs:
		if name, ok := parent.(*ast.AssignStmt).Lhs[i].(*ast.Ident); ok {
			v, _ = p.Info.ObjectOf(name).(*types.Var)
		}
	case edge.ValueSpec_Values:
		v, _ = p.Info.Defs[parent.(*ast.ValueSpec).Names[i]].(*types.Var)
	case edge.CallExpr_Args:
		call := parent.(*ast.CallExpr)
		if fn := typeutil.StaticCallee(p.Info, call); fn != nil && fn.Pkg() == p.Types && fn.Signature().Params().Len() == len(call.Args) {
			v = fn.Origin().Signature().Params().At(i)
		}
	}
	if v == nil || v.Kind() != types.LocalVar && v.Kind() != types.ParamVar || !isPointerToNumber(v.Type()) {
		return nil
	}
	if decl, ok := p.scopeOf(v).Node().(*ast.FuncDecl); ok && decl.Body == nil { // it is written in assembly
		return nil
	}
	return v
}

func isPointerToNumber(t types.Type) bool {
	elem := typekind.Deref(t)
	return typekind.IsPointer(t) && (typekind.IsInteger(elem) || typekind.IsStruct(elem))
}

// scopeOf returns the function that declares v.
func (p *packageRewriter) scopeOf(v *types.Var) inspector.Cursor {
	at, _ := p.root.FindByPos(v.Pos(), v.Pos()+1)
	function, _ := innermostFunction(at)
	return function
}

// mention wraps the address of a count that goes to one of the loans.
func (r *rewriter) mention(at inspector.Cursor, e ast.Expr) {
	address, ok := e.(*ast.UnaryExpr)
	if !ok || address.Op != token.AND {
		return
	}
	place := syntax.Place(r.Info, address)
	if c := r.counters.At(place); c != nil && !c.HasOwnType() {
		inner, _ := at.FindNode(place)
		if use := r.outermost(inner); !r.isUsedOnTheSpot(use) && r.receivingVariable(use) != nil {
			r.wrap(address, alias+".Lent("+r.field(c)+", "+r.owner(address, nil)+", ", ")")
		}
	}
}
