package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/syntax"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// The compiler checks no atomic operation, so under -sanitize this file does. But whoever may hold a stale pointer
// asks the object whether it is still theirs, and the question is no use:
//
//	r.bytes.Add(n)               h.ReadAt(&r.bytes).Add(n)
//	atomic.StoreInt64(&r.t, t)   atomic.StoreInt64(h.ReadAt(&r.t), t)
//	if r.closed.Swap(true) {     as it is: the answer is tested
//	if r.gen != ticket.gen {     if h.Unchecked(&r.gen) != ticket.gen {

var (
	generationName = regexp.MustCompile(`(^(gen|generation|epoch|ver|version|seq|incarnation)|Gen|Generation|Epoch|Version|Seq)$`)
	stateName      = regexp.MustCompile(`(?i)state|status`)
)

// checkAtomic adds the check if e is what an atomic operation is done to.
func (r *rewriter) checkAtomic(at inspector.Cursor, e ast.Expr) {
	call, operand := r.atomicOperation(at.Parent())
	if at.ParentEdgeKind() == edge.SelectorExpr_X {
		call, operand = r.atomicOperation(at.Parent().Parent())
	}
	if operand != e || !typekind.IsPointer(r.typeOf(e)) && !r.Info.Types[e].Addressable() {
		return
	}
	// What imitates sync/atomic is checked where it is called, since only there is it plain what becomes of the answer.
	if r.Types.Name() != "atomic" && r.mayCallHooks(at) && !r.isOnCount(call.Node(), e) && !r.asks(call, e) && !r.unlocks(call, e) {
		r.wrap(e, alias+".ReadAt("+ampersand(r.typeOf(e)), ")")
	}
}

// atomicOperation returns at, and the variable or address that the call there works on, or nil.
// A sync.WaitGroup is nothing but such variables.
func (r *rewriter) atomicOperation(at inspector.Cursor) (inspector.Cursor, ast.Expr) {
	call, ok := at.Node().(*ast.CallExpr)
	if !ok {
		return at, nil
	}
	fn := typeutil.StaticCallee(r.Info, call)
	if fn == nil || fn.Pkg() == nil || fn.Pkg().Name() != "atomic" && !strings.HasPrefix(fn.FullName(), "(*sync.WaitGroup).") {
		return at, nil
	}
	method, _ := call.Fun.(*ast.SelectorExpr)
	if s := r.Info.Selections[method]; s != nil && s.Kind() == types.MethodVal {
		return at, method.X
	}
	if fn.Pkg().Path() == "sync/atomic" && typekind.IsPointer(r.typeOf(call.Args[0])) {
		return at, call.Args[0]
	}
	return at, nil
}

// isOnCount reports whether the operation is on a count, which has hooks of its own.
func (r *rewriter) isOnCount(call ast.Node, operand ast.Expr) bool {
	return r.counters != nil && (r.counters.At(syntax.Place(r.Info, operand)) != nil || r.loans.has(r.Info, operand) ||
		slices.ContainsFunc(convention.Changes(r.Info, call), func(c convention.Change) bool { return r.counters.Of(c) != nil }))
}

// asks reports whether the operation only finds out what state the object is in, or changes it on that condition.
func (r *rewriter) asks(call inspector.Cursor, operand ast.Expr) bool {
	name := syntax.CalleeName(call.Node().(*ast.CallExpr))
	return strings.HasPrefix(name, "CompareAndSwap") || name == "CAS" ||
		isLoad(call) && r.isGeneration(syntax.Place(r.Info, operand)) || r.isTested(call, map[types.Object]bool{})
}

func isLoad(call inspector.Cursor) bool {
	return strings.HasPrefix(syntax.CalleeName(call.Node().(*ast.CallExpr)), "Load")
}

// unlocks reports whether the operation gives back what has been claimed, as by a CompareAndSwap in the same function.
func (r *rewriter) unlocks(call inspector.Cursor, operand ast.Expr) bool {
	for function := range call.Enclosing((*ast.FuncDecl)(nil)) {
		if strings.Contains(strings.ToLower(function.Node().(*ast.FuncDecl).Name.Name), "unlock") {
			return true
		}
		for at := range function.Preorder((*ast.CallExpr)(nil)) {
			if _, other := r.atomicOperation(at); other != nil && types.ExprString(other) == types.ExprString(operand) && !isLoad(at) && r.asks(at, other) {
				return true
			}
		}
	}
	return false
}

// isTested reports whether the value at is compared, or is a condition: there, through a variable, or by the function's callers.
func (r *rewriter) isTested(at inspector.Cursor, followed map[types.Object]bool) bool {
	kind, i := at.ParentEdge()
	if kind == edge.ExprStmt_X {
		return false
	}
	if typekind.IsBool(r.typeOf(at.Node().(ast.Expr))) {
		return true
	}
	switch parent := at.Parent().Node().(type) {
	case *ast.ParenExpr, *ast.UnaryExpr, *ast.BinaryExpr, *ast.TypeAssertExpr:
		return r.isTested(at.Parent(), followed)
	case *ast.CallExpr:
		return (r.Info.Types[parent.Fun].IsType() || typekind.IsBool(r.typeOf(parent))) && r.isTested(at.Parent(), followed)
	case *ast.SwitchStmt, *ast.CaseClause:
		return true
	case *ast.AssignStmt:
		name, _ := parent.Lhs[i].(*ast.Ident)
		return kind == edge.AssignStmt_Rhs && name != nil && r.isTestedLocal(name, followed)
	case *ast.ValueSpec:
		return r.isTestedLocal(parent.Names[i], followed)
	case *ast.ReturnStmt:
		fn, _ := r.function(at)
		return fn == nil || fn.Exported() && stateName.MatchString(fn.Name()) || r.isAnyUseTested(fn, followed)
	}
	return false
}

func (r *rewriter) isTestedLocal(name *ast.Ident, followed map[types.Object]bool) bool {
	v, ok := r.Info.ObjectOf(name).(*types.Var)
	return ok && v.Kind() != types.PackageVar && r.isAnyUseTested(v, followed)
}

// isAnyUseTested is isTested for the uses of a variable, or the calls of a function.
func (r *rewriter) isAnyUseTested(o types.Object, followed map[types.Object]bool) bool {
	if followed[o] {
		return false
	}
	followed[o] = true
	return slices.ContainsFunc(r.usesOf()[o.Pos()], func(at inspector.Cursor) bool {
		if at.ParentEdgeKind() == edge.SelectorExpr_Sel {
			at = at.Parent()
		}
		if at.ParentEdgeKind() == edge.CallExpr_Fun {
			at = at.Parent()
		}
		return r.isTested(at, followed)
	})
}

// usesOf returns the uses of the package's own objects, by where each is declared, which instances share.
func (p *packageRewriter) usesOf() map[token.Pos][]inspector.Cursor {
	if p.uses == nil {
		p.uses = map[token.Pos][]inspector.Cursor{}
		for at := range p.root.Preorder((*ast.Ident)(nil)) {
			if o := p.Info.Uses[at.Node().(*ast.Ident)]; o != nil && o.Pkg() == p.Types {
				p.uses[o.Pos()] = append(p.uses[o.Pos()], at)
			}
		}
	}
	return p.uses
}

// isGeneration reports whether e is a field that tells one use of an object from the next: it is named so, and counted up.
func (r *rewriter) isGeneration(e ast.Expr) bool {
	field, _ := e.(*ast.SelectorExpr)
	s := r.Info.Selections[field]
	if s == nil || s.Kind() != types.FieldVal || s.Obj().Pkg() != r.Types || !generationName.MatchString(field.Sel.Name) {
		return false
	}
	return slices.ContainsFunc(r.usesOf()[s.Obj().Pos()], func(use inspector.Cursor) bool {
		for at := range use.Enclosing((*ast.IncDecStmt)(nil), (*ast.AssignStmt)(nil), (*ast.CallExpr)(nil), (*ast.BinaryExpr)(nil)) {
			if sum, ok := at.Node().(*ast.BinaryExpr); ok {
				return sum.Op == token.ADD && r.isOne(sum.Y)
			}
			return slices.ContainsFunc(convention.Changes(r.Info, at.Node()), func(c convention.Change) bool {
				return (c.Verb == convention.Inc || c.Verb == convention.Add) && syntax.Place(r.Info, c.Target) == use.Parent().Node()
			})
		}
		return false
	})
}

// excuseGeneration takes the check away from a plain read of a generation that is compared or returned.
func (r *rewriter) excuseGeneration(at inspector.Cursor, e ast.Expr) {
	switch at.ParentEdgeKind() {
	case edge.BinaryExpr_X, edge.BinaryExpr_Y, edge.ReturnStmt_Results, edge.AssignStmt_Rhs:
		if typekind.IsInteger(r.typeOf(e)) && r.Info.Types[e].Addressable() && r.isGeneration(e) && !r.isOnCount(e, e) && r.mayCallHooks(at) {
			r.wrap(e, alias+".Unchecked(&", ")")
		}
	}
}
