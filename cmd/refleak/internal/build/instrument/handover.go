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

	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// This file rewrites the places where the duty to release begins or ends, and the count stays as it is.

// take wraps the result of a function that may have it from a free list.
func (r *rewriter) take(at inspector.Cursor, s *ast.ReturnStmt) {
	fn, decl := r.function(at)
	if function, _ := innermostFunction(at); function.Node() != decl || len(s.Results) == 0 || !typekind.IsPointer(r.typeOf(s.Results[0])) {
		return
	}
	r.pass(s.Results[0], "Taken", slices.DeleteFunc(r.placesIn(typekind.Deref(r.typeOf(s.Results[0]))), func(p place) bool {
		return !p.counter.IsTaker(fn) || p.counter.Size == 0
	}))
}

// abandon deals with a constructor that returns nil in place of the object that it has begun:
//
//	f := &File{refs: 1}
//	if f.fd, err = open(name); err != nil {
//		return nil, err          { h.Abandoned(f, f, "0", "1"); return nil, err }
func (r *rewriter) abandon(at inspector.Cursor, s *ast.ReturnStmt) {
	if len(s.Results) == 0 || !r.Info.Types[s.Results[0]].IsNil() {
		return
	}
	function, _ := innermostFunction(at)
	var begun []types.Object
	for other := range function.Preorder((*ast.ReturnStmt)(nil)) {
		results := other.Node().(*ast.ReturnStmt).Results
		if len(results) == 0 {
			continue
		}
		name, ok := results[0].(*ast.Ident)
		if !ok || !typekind.IsPointer(r.typeOf(name)) || slices.Contains(begun, r.Info.Uses[name]) {
			continue
		}
		begun = append(begun, r.Info.Uses[name])
		places := r.countsIn(typekind.Deref(r.typeOf(name)))
		holdings, known := r.set.Holdings(r.typeOf(name))
		if _, visible := r.Types.Scope().Innermost(s.Pos()).LookupParent(name.Name, s.Pos()); known && len(places) == 1 &&
			visible == r.Info.Uses[name] && r.isMadeIn(function, visible) {
			list := strings.Trim(strings.ReplaceAll(fmt.Sprint(holdings), " ", "."), "[]")
			r.wrap(s, "{ "+alias+".Abandoned("+name.Name+", "+r.locate(places[0])+", "+strconv.Quote(list)+"); ", " }")
		}
	}
}

// isMadeIn reports whether the function gives v a new object: a literal, or what new or a helper returns.
func (r *rewriter) isMadeIn(function inspector.Cursor, v types.Object) bool {
	for at := range function.Preorder((*ast.AssignStmt)(nil)) {
		s := at.Node().(*ast.AssignStmt)
		if name, ok := s.Lhs[0].(*ast.Ident); !ok || r.Info.ObjectOf(name) != v {
			continue
		}
		switch value := s.Rhs[0].(type) {
		case *ast.UnaryExpr:
			return value.Op == token.AND
		case *ast.CallExpr:
			helper := typeutil.StaticCallee(r.Info, value)
			return r.isBuiltin(value, "new") || helper != nil && !helper.Exported() && naming.Constructor(helper.Name())
		}
	}
	return false
}

// keepMethod starts a method after which, as a convention says, a reference is no longer owed.
func (r *rewriter) keepMethod(decl *ast.FuncDecl) {
	fn, ok := r.Info.Defs[decl.Name].(*types.Func)
	if !ok || decl.Recv == nil || decl.Body == nil {
		return
	}
	receiver := fn.Signature().Recv()
	if places := r.keptBy(receiver.Type(), fn); len(places) > 0 && receiver.Name() != "" && receiver.Name() != "_" {
		opening, closing := r.calls("Kept", places)
		r.prepend(decl.Body, opening+receiver.Name()+closing)
	}
}

// keepPromoted deals, at its call, with one that the type gets from a field, and which knows nothing of the count.
func (r *rewriter) keepPromoted(method *ast.SelectorExpr) {
	if s := r.Info.Selections[method]; s != nil && s.Kind() == types.MethodVal && len(s.Index()) > 1 {
		if fn := s.Obj().(*types.Func); r.keptBy(fn.Signature().Recv().Type(), fn) == nil {
			r.pass(method.X, "Kept", r.keptBy(s.Recv(), fn))
		}
	}
}

func (r *rewriter) keptBy(receiver types.Type, method *types.Func) []place {
	if t := r.set.Type(receiver); t == nil || t.Op(method.Name()) != convention.Keep || !typekind.IsPointer(receiver) {
		return nil
	}
	return r.countsIn(typekind.Deref(receiver))
}

// claim follows x.refs.init() with the news that the count is x's. The
// method knows only the part, which neither names the type nor leads to its children.
func (r *rewriter) claim(at inspector.Cursor, s *ast.ExprStmt) {
	call, ok := s.X.(*ast.CallExpr)
	if !ok || !inList(at) || len(convention.Changes(r.Info, call)) > 0 {
		return
	}
	method, _ := call.Fun.(*ast.SelectorExpr)
	selection := r.Info.Selections[method]
	if selection == nil || selection.Kind() != types.MethodVal {
		return
	}
	whole, part := method.X, selection.Index()[:len(selection.Index())-1]
	if field, ok := whole.(*ast.SelectorExpr); ok && r.Info.Selections[field] != nil && typekind.IsStruct(typekind.Deref(r.typeOf(field.X))) &&
		!typekind.IsPointer(r.typeOf(field)) {
		whole, part = field.X, slices.Concat(r.Info.Selections[field].Index(), part)
	}
	if len(part) == 0 || !typekind.IsPointer(r.typeOf(whole)) || !r.repeatable(whole) {
		return
	}
	op := r.set.Func(selection.Obj().(*types.Func)).Op
	places := slices.DeleteFunc(r.countsIn(typekind.Deref(r.typeOf(whole))), func(p place) bool {
		starts := op == convention.Init || op == convention.Adjust || op == convention.Acquire && !p.counter.Started ||
			op == convention.NoOp && naming.Initializer(method.Sel.Name)
		return !starts || len(p.indices) < len(part) || fmt.Sprint(p.indices[:len(part)]) != fmt.Sprint(part)
	})
	if opening, closing := r.calls("Claim", places); len(places) > 0 {
		r.after(s, "; "+opening+r.text(whole)+closing)
	}
}
