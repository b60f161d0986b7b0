package instrument

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// This file rewrites the places where a count begins or ends with no operation
// on it. Counts are known by address, so these are where a whole struct is
// made, copied or pooled:
//
//	&T{refs: 1}       _refleak.Born(&T{refs: 1}, 0)
//	*p = T{refs: 1}   *p = T{refs: 1}; _refleak.Born(&*p, 0)
//	return local      return (*_refleak.Forget(&local, 0))
//	pool.Put(p)       pool.Put(_refleak.Forget(p, 0))

// calls returns the text around a pointer that passes it through the probe's
// function, once for each place.
func calls(function string, places []place) (opening, closing string) {
	for _, p := range places {
		name := function
		if name == "Born" && p.zeroIsOne {
			name = "BornAtZero"
		}
		opening = alias + "." + name + "(" + opening
		closing += ", " + strings.ReplaceAll(strings.Trim(fmt.Sprint(p.path), "[]"), " ", ", ") + ")"
	}
	return opening, closing
}

func (r *rewriter) pass(pointer ast.Expr, function string, places []place) {
	if len(places) > 0 {
		opening, closing := calls(function, places)
		r.wrap(pointer, opening, closing)
	}
}

// started returns the places where the struct value e may bring references with it.
func (r *rewriter) started(e ast.Expr) []place {
	return slices.DeleteFunc(r.counters.within(r.typeOf(e)), func(p place) bool { return !r.starts(e, p, p.path) })
}

func (r *rewriter) starts(e ast.Expr, p place, path []int) bool {
	if len(path) == 0 {
		return true
	}
	literal, ok := ast.Unparen(e).(*ast.CompositeLit)
	if !ok {
		return r.isFresh(e)
	}
	name := r.typeOf(literal).Underlying().(*types.Struct).Field(path[0]).Name()
	for i, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok && pair.Key.(*ast.Ident).Name == name {
			return r.starts(pair.Value, p, path[1:])
		} else if !ok && i == path[0] {
			return r.starts(element, p, path[1:])
		}
	}
	return p.zeroIsOne
}

func (r *rewriter) addressOfLiteral(e *ast.UnaryExpr) {
	if _, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok && e.Op == token.AND {
		r.pass(e, "Born", r.started(e.X))
	}
}

func (r *rewriter) allocation(call *ast.CallExpr) {
	if builtin, ok := typeutil.Callee(r.pkg.Info, call).(*types.Builtin); !ok || builtin.Name() != "new" {
		return
	}
	if arg := call.Args[0]; r.pkg.Info.Types[arg].IsType() {
		r.pass(call, "Born", slices.DeleteFunc(r.counters.within(r.typeOf(arg)), func(p place) bool { return !p.zeroIsOne }))
	} else {
		r.pass(call, "Born", r.started(arg))
	}
}

// inList reports whether another statement can be put after s.
func inList(s ast.Stmt, parent ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.BlockStmt, *ast.CaseClause:
		return true
	case *ast.CommClause:
		return parent.Comm != s
	}
	return false
}

var startingName = regexp.MustCompile(`(?i)^(init|start|store|reset|set$|ref$|inc|retain|acquire)`)

// initOfPart follows x.refs.init() with the news that the count is x's. The
// method knows only the part, which neither names the type nor leads to its children.
func (r *rewriter) initOfPart(s *ast.ExprStmt, parent ast.Node) {
	call, ok := s.X.(*ast.CallExpr)
	if !ok || !inList(s, parent) {
		return
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	selection := r.pkg.Info.Selections[method]
	if !ok || selection == nil || selection.Kind() != types.MethodVal || !startingName.MatchString(method.Sel.Name) ||
		selection.Obj().Pkg() == nil || isAtomic(selection.Obj().Pkg()) {
		return
	}
	whole, path := method.X, selection.Index()[:len(selection.Index())-1]
	if part, ok := whole.(*ast.SelectorExpr); ok && r.pkg.Info.Selections[part] != nil {
		whole, path = part.X, slices.Concat(r.pkg.Info.Selections[part].Index(), path)
	}
	if len(path) == 0 || pointee(r.typeOf(whole)) == nil || !r.repeatable(whole) {
		return
	}
	places := slices.DeleteFunc(r.counters.within(pointee(r.typeOf(whole))), func(p place) bool {
		return len(p.path) < len(path) || !slices.Equal(p.path[:len(path)], path)
	})
	if opening, closing := calls("Claim", places); len(places) > 0 {
		r.after(s, "; "+opening+r.text(whole)+closing)
	}
}

func (r *rewriter) assignToOwner(s *ast.AssignStmt, parent ast.Node) {
	for i, target := range s.Lhs {
		r.noteFresh(target, s.Rhs, i)
	}
	if !inList(s, parent) || len(s.Lhs) != len(s.Rhs) {
		return
	}
	for i, target := range s.Lhs {
		if r.pkg.Info.Types[target].Addressable() || isVariable(target) {
			r.bornAfter(s, target, s.Rhs[i])
		}
	}
}

func isVariable(e ast.Expr) bool {
	name, ok := e.(*ast.Ident)
	return ok && name.Name != "_"
}

func (r *rewriter) declareOwner(s *ast.DeclStmt) {
	for _, spec := range s.Decl.(*ast.GenDecl).Specs {
		if spec, ok := spec.(*ast.ValueSpec); ok {
			for i, name := range spec.Names {
				r.noteFresh(name, spec.Values, i)
				if isVariable(name) && len(spec.Names) == len(spec.Values) {
					r.bornAfter(s, name, spec.Values[i])
				}
			}
		}
	}
}

func (r *rewriter) bornAfter(s ast.Stmt, target, value ast.Expr) {
	places := r.started(value)
	if literal, ok := ast.Unparen(value).(*ast.CompositeLit); ok && len(literal.Elts) == 0 {
		return // *p = T{} wipes an object, even where zero stands for one
	}
	if len(places) > 0 && r.repeatable(target) && types.Identical(r.typeOf(target), r.typeOf(value)) {
		opening, closing := calls("Born", places)
		r.after(s, "; "+opening+"&"+r.text(target)+closing)
	}
}

var constructorName = regexp.MustCompile(`(?i)^(new|make|create|init|alloc|open|build)`)

// isFresh reports whether e is, or points to, a struct that this function made
// or had made. A copy of that takes its place. A copy of any other is a mere
// snapshot, whose count nobody has to release.
func (r *rewriter) isFresh(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.CompositeLit:
		return true
	case *ast.Ident:
		return r.fresh[r.pkg.Info.Uses[e]]
	case *ast.UnaryExpr:
		return e.Op == token.AND && r.isFresh(e.X)
	case *ast.StarExpr:
		return r.isFresh(e.X)
	case *ast.CallExpr:
		callee := typeutil.Callee(r.pkg.Info, e)
		return callee != nil && constructorName.MatchString(callee.Name())
	}
	return false
}

// noteFresh remembers the local variables that start out fresh. One without a value does.
func (r *rewriter) noteFresh(name ast.Expr, values []ast.Expr, i int) {
	if name, ok := name.(*ast.Ident); ok && r.pkg.Info.Defs[name] != nil {
		r.fresh[r.pkg.Info.Defs[name]] = len(values) == 0 && pointee(r.typeOf(name)) == nil ||
			len(values) > 0 && r.isFresh(values[min(i, len(values)-1)])
	}
}

// move ends the history of a struct that is copied away from a passing address.
func (r *rewriter) move(e ast.Expr, stack []ast.Node) {
	name, _ := e.(*ast.Ident)
	v, isVariable := r.pkg.Info.Uses[name].(*types.Var)
	isLocal := isVariable && v.Kind() != types.PackageVar && v.Kind() != types.FieldVar
	if !isLocal && !r.isFresh(e) || !isCopied(e, stack) {
		return
	}
	if places := r.counters.within(r.typeOf(e)); len(places) > 0 {
		opening, closing := calls("Forget", places)
		r.wrap(e, "(*"+opening+"&", closing+")")
	}
}

func isCopied(e ast.Expr, stack []ast.Node) bool {
	switch parent := stack[len(stack)-1].(type) {
	case *ast.ParenExpr:
		return isCopied(parent, stack[:len(stack)-1])
	case *ast.AssignStmt:
		i := slices.Index(parent.Rhs, e)
		if i < 0 {
			return false
		}
		name, ok := parent.Lhs[i].(*ast.Ident)
		return !ok || name.Name != "_"
	case *ast.KeyValueExpr:
		return parent.Value == e
	case *ast.ReturnStmt, *ast.CompositeLit, *ast.ValueSpec, *ast.SendStmt, *ast.CallExpr:
		return true
	}
	return false
}

func (r *rewriter) callee(e ast.Expr) string {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		if fn := typeutil.StaticCallee(r.pkg.Info, call); fn != nil {
			return fn.FullName()
		}
	}
	return ""
}

// handOver ends the history of an object that a pool or the collector takes
// over. Some pools hold their objects with the count already set for the next
// user. A finalizer would never run while the tracker holds its object.
func (r *rewriter) handOver(call *ast.CallExpr) {
	callee := r.callee(call)
	collector := callee == "runtime.AddCleanup" || callee == "runtime.SetFinalizer" && !r.pkg.Info.Types[call.Args[len(call.Args)-1]].IsNil()
	if !collector && callee != "(*sync.Pool).Put" {
		return
	}
	if elem := pointee(r.typeOf(call.Args[0])); elem != nil {
		places := r.counters.within(elem)
		r.pass(call.Args[0], "Forget", places)
		if collector && len(places) > 0 {
			r.gap(call, places[0].counter, "leaves to the garbage collector")
		}
	}
}

func (r *rewriter) takeFromPool(e *ast.TypeAssertExpr) {
	if e.Type == nil || r.callee(e.X) != "(*sync.Pool).Get" {
		return
	}
	if elem := pointee(r.typeOf(e)); elem != nil { // the form with ok has a tuple's type
		r.pass(e, "Born", r.counters.within(elem))
	}
}
