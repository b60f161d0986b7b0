package instrument

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/syntax"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// afterAssignment adds the statement that hook returns for the address of one of the targets of
// the assignment or declaration at. It returns false if there is no room for one.
//
// The compiler works a target out after the calls on the right, so the same text gives the same
// address afterwards, unless the statement also assigns a part of it. Then it is not stable, and is kept:
//
//	slots[n], n = Slot{refs: 1}, n+1     { var a any; *h.At(&a, &slots[n]), n = Slot{refs: 1}, n+1; h.Born(a, ...) }
func (r *rewriter) afterAssignment(at inspector.Cursor, target ast.Expr, hook func(address string, stable bool) string) bool {
	if !r.canFollow(at, target) {
		return false
	}
	var opening, closing string
	if r.isStable(at, target) {
		closing = "; " + hook("&"+r.text(target), true)
	} else {
		kept := fmt.Sprint(alias, "At", r.file.Offset(target.Pos()))
		opening, closing = "{ var "+kept+" interface{}; ", "; "+hook(kept, false)+" }"
		defer r.wrap(target, "*"+alias+".At(&"+kept+", &", ")")
	}
	switch {
	case isCommunication(at):
		colon := at.Parent().Node().(*ast.CommClause).Colon
		r.replace(colon+1, colon+1, closing[1:]+";")
	case inList(at):
		r.wrap(at.Node(), opening, closing)
	default: // in the head of an if, for or switch
		r.wrap(at.Node(), "func() { "+opening, closing+" }()")
	}
	return true
}

func (r *rewriter) canFollow(at inspector.Cursor, target ast.Expr) bool {
	name, isName := target.(*ast.Ident)
	assignment, _ := at.Node().(*ast.AssignStmt)
	switch {
	case isName && name.Name == "_", !isName && !r.Info.Types[target].Addressable():
		return false
	case isCommunication(at):
		return r.isStable(at, target)
	}
	return inList(at) || assignment != nil && assignment.Tok != token.DEFINE
}

func (r *rewriter) isStable(at inspector.Cursor, target ast.Expr) bool {
	assignment, ok := at.Node().(*ast.AssignStmt)
	if _, isName := target.(*ast.Ident); !ok || isName {
		return true
	}
	for n := range ast.Preorder(target) {
		// The way to a struct may lead through itself, as in *n.parent.left = *m.
		if field, ok := n.(*ast.SelectorExpr); ok && field != target && types.Identical(typekind.Deref(r.typeOf(field.X)), r.typeOf(target)) {
			return false
		}
		if part, ok := n.(ast.Expr); ok && part != target &&
			slices.ContainsFunc(assignment.Lhs, func(other ast.Expr) bool { return types.ExprString(other) == types.ExprString(part) }) {
			return false
		}
	}
	return r.repeatable(target)
}

// inList reports whether another statement can be put after the one at.
func inList(at inspector.Cursor) bool {
	return slices.Contains([]edge.Kind{edge.BlockStmt_List, edge.CaseClause_Body, edge.CommClause_Body, edge.LabeledStmt_Stmt}, at.ParentEdgeKind())
}

func isCommunication(at inspector.Cursor) bool { return at.ParentEdgeKind() == edge.CommClause_Comm }

// assignment deals with the targets that hold counts, or point to them.
func (r *rewriter) assignment(at inspector.Cursor, targets, values []ast.Expr) {
	for i, target := range targets {
		var value ast.Expr
		if len(values) == len(targets) {
			value = values[i]
		}
		r.assignStruct(at, target, value)
		r.assignCounter(at, target, value)
	}
}

func (r *rewriter) declaration(at inspector.Cursor, spec *ast.ValueSpec) {
	statement := at.Parent().Parent()
	if _, isLocal := statement.Node().(*ast.DeclStmt); !isLocal {
		return
	}
	var targets []ast.Expr
	for _, name := range spec.Names {
		if targets = append(targets, name); len(spec.Values) == 0 {
			r.declareZero(statement, name)
		}
	}
	if len(spec.Values) > 0 {
		r.assignment(statement, targets, spec.Values)
	}
}

// parameters starts a function with the news of those that are counts.
func (r *rewriter) parameters(function *ast.FuncType, body *ast.BlockStmt) {
	for _, group := range function.Params.List {
		for _, name := range group.Names {
			if c := r.counters.At(name); c != nil && c.Loose {
				r.prepend(body, alias+".Stored("+r.field(c)+", "+flags("Store", "Constant")+", nil, &"+name.Name+")")
			}
		}
	}
}

// assignCounter deals with a counter that is declared with a value, replaced as a whole, or given another address.
func (r *rewriter) assignCounter(at inspector.Cursor, target, value ast.Expr) {
	c, t := r.counters.At(syntax.Place(r.Info, target)), r.typeOf(target)
	name, _ := target.(*ast.Ident)
	switch _, isField := ast.Unparen(target).(*ast.SelectorExpr); {
	case c == nil || typekind.IsInteger(t) && r.Info.Defs[name] == nil:
	case r.Info.Defs[name] != nil && value != nil && typekind.IsInteger(t) && !r.canFollow(at, target): // in the head of a statement; nobody owes what it starts with
	case !typekind.IsPointer(t):
		r.stored(at, hooked{Change: convention.Change{Node: at.Node(), Target: target}, counter: c, field: r.field(c), op: flags("Store", "Constant"), owner: r.owner(target, nil)})
	case isField && value != nil && !isCommunication(at):
		r.share(value, c)
	}
}
