package instrument

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/syntax"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// This file rewrites the places where a new object is given up before anybody has had it. If it
// holds nothing that its release would give back, that is no leak:
//
//	return nil, err                  { h.Abandoned(b, f, "0", "1"); return nil, err }
//	b, err = nil, errFull            { h.Abandoned(b, f, "0", "1"); b, err = nil, errFull }
//	m.LoadOrStore(key, &T{refs: 1})  h.Unstored(m.LoadOrStore, f, "0", "1")(key, &T{refs: 1})

// abandon deals with a statement in which a constructor puts nil in place of the object that it has begun.
func (r *rewriter) abandon(at inspector.Cursor, values []ast.Expr) {
	function, inFunction := innermostFunction(at)
	if len(values) == 0 || !r.Info.Types[values[0]].IsNil() || !inFunction || !inList(at) {
		return
	}
	s := at.Node()
	for _, v := range r.returnedBy(function) {
		if assignment, ok := s.(*ast.AssignStmt); ok && types.ExprString(assignment.Lhs[0]) != v.Name() {
			continue
		}
		_, visible := r.Types.Scope().Innermost(s.Pos()).LookupParent(v.Name(), s.Pos())
		if where, known := r.holdingsOf(v.Type()); where != "" && known && visible == v && r.isMadeIn(function, v) {
			r.wrap(s, "{ "+alias+".Abandoned("+ampersand(v.Type())+v.Name()+", "+where+"); ", " }")
		}
	}
}

// returnedBy returns the variables that the function gives as its first result, or whose addresses it does.
func (r *rewriter) returnedBy(function inspector.Cursor) (returned []*types.Var) {
	add := func(v types.Object) {
		if v, ok := v.(*types.Var); ok && !slices.Contains(returned, v) {
			returned = append(returned, v)
		}
	}
	for at := range function.Preorder((*ast.FuncType)(nil), (*ast.ReturnStmt)(nil)) {
		switch n := at.Node().(type) {
		case *ast.FuncType:
			if at.Parent() == function && n.Results.NumFields() > 0 && len(n.Results.List[0].Names) > 0 && typekind.IsPointer(r.typeOf(n.Results.List[0].Type)) {
				add(r.Info.Defs[n.Results.List[0].Names[0]])
			}
		case *ast.ReturnStmt:
			if len(n.Results) > 0 && typekind.IsPointer(r.typeOf(n.Results[0])) {
				name, _ := syntax.Place(r.Info, n.Results[0]).(*ast.Ident)
				add(r.Info.Uses[name])
			}
		}
	}
	return returned
}

// holdingsOf returns the arguments of a hook that say where a t has its count, and
// what its release would give back, if that is known. They are "" unless it has just one count.
func (r *rewriter) holdingsOf(t types.Type) (where string, known bool) {
	places := r.countsIn(typekind.Deref(t))
	holdings, known := r.set.Holdings(types.NewPointer(typekind.Deref(t)))
	if len(places) != 1 {
		return "", false
	}
	return r.locate(places[0]) + ", " + strconv.Quote(strings.Trim(strings.ReplaceAll(fmt.Sprint(holdings), " ", "."), "[]")), known
}

// isMadeIn reports whether the function gives v a new object: a literal, or what new or a helper returns.
func (r *rewriter) isMadeIn(function inspector.Cursor, v types.Object) bool {
	for n := range ast.Preorder(function.Node()) {
		var name *ast.Ident
		var value ast.Expr
		switch n := n.(type) {
		case *ast.AssignStmt:
			name, _ = n.Lhs[0].(*ast.Ident)
			value = n.Rhs[0]
		case *ast.ValueSpec:
			if len(n.Values) > 0 {
				name, value = n.Names[0], n.Values[0]
			}
		}
		if name == nil || r.Info.ObjectOf(name) != v {
			continue
		}
		switch value := value.(type) {
		case *ast.CompositeLit:
			return true
		case *ast.UnaryExpr:
			return value.Op == token.AND
		case *ast.CallExpr:
			helper := typeutil.StaticCallee(r.Info, value)
			return r.isBuiltin(value, "new") || helper != nil && !helper.Exported() && naming.Constructor(helper.Name())
		}
	}
	return false
}

// unstored deals with a map's LoadOrStore, which drops the value if the key is there already.
func (r *rewriter) unstored(call *ast.CallExpr) {
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || method.Sel.Name != "LoadOrStore" || len(call.Args) != 2 || !typekind.IsPointer(r.typeOf(call.Args[1])) {
		return
	}
	sig, ok := r.typeOf(method).(*types.Signature)
	if ok && !sig.Variadic() && sig.Results().Len() == 2 && sig.Results().At(1).Type() == types.Typ[types.Bool] {
		if where, _ := r.holdingsOf(r.typeOf(call.Args[1])); where != "" {
			r.wrap(method, alias+".Unstored(", ", "+where+")")
		}
	}
}
