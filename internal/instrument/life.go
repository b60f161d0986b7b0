package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// This file rewrites the places where a count begins with no operation on it,
// since a whole struct is made or copied there:
//
//	&T{refs: 1}         _refleak.Born(&T{refs: 1}, &_refleak0, 0)
//	*p = T{refs: 1}     *p = T{refs: 1}; _refleak.Born(&*p, &_refleak0, 0)
//	return T{refs: 1}   return _refleak.Made(T{refs: 1}, &_refleak0, 0)
//	x := newT()         x := newT(); _refleak.Arrived(&x, &_refleak0, 0)

// An origin is how a count gets into a struct value. It is the name of the probe's function for that.
type origin string

const (
	nowhere origin = ""
	born    origin = "Born"
	arrived origin = "Arrived"
)

// from returns the places in the struct value e whose counts have the given origin.
func (r *rewriter) from(o origin, e ast.Expr) []place {
	return slices.DeleteFunc(r.counters.within(r.valueType(e)), func(p place) bool { return r.origin(e, p, p.path) != o })
}

// valueType is typeOf, except that it looks through the & that a literal may leave out.
func (r *rewriter) valueType(e ast.Expr) types.Type {
	if _, ok := e.(*ast.CompositeLit); ok {
		return behind(r.typeOf(e))
	}
	return r.typeOf(e)
}

func (r *rewriter) origin(e ast.Expr, p place, path []int) origin {
	literal, ok := ast.Unparen(e).(*ast.CompositeLit)
	switch {
	case len(path) == 0 && (r.isMark(e) || r.mentions(e, p.counter)):
		return nowhere // an immortal, or a copy made by hand
	case len(path) == 0:
		return born
	case !ok && r.isFresh(e):
		return arrived
	case !ok:
		return nowhere
	}
	name := r.valueType(literal).Underlying().(*types.Struct).Field(path[0]).Name()
	for i, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok && pair.Key.(*ast.Ident).Name == name {
			return r.origin(pair.Value, p, path[1:])
		} else if !ok && i == path[0] {
			return r.origin(element, p, path[1:])
		}
	}
	if p.zeroIsOne {
		return born
	}
	return nowhere
}

// starting returns the text around a pointer to value, or to a copy of it, that starts its counts.
func (r *rewriter) starting(value ast.Expr) (opening, closing string) {
	for _, o := range []origin{born, arrived} {
		before, after := calls(string(o), r.from(o, value))
		opening, closing = before+opening, closing+after
	}
	return opening, closing
}

func (r *rewriter) start(pointer, value ast.Expr) {
	if opening, closing := r.starting(value); opening != "" {
		r.wrap(pointer, opening, closing)
	}
}

func (r *rewriter) addressOfLiteral(e *ast.UnaryExpr) {
	if _, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok && e.Op == token.AND {
		r.start(e, e.X)
	}
}

// literal deals with those that neither & nor an assignment gives an address.
func (r *rewriter) literal(e *ast.CompositeLit, stack []ast.Node) {
	if elem := pointee(r.typeOf(e)); elem != nil { // as in []*T{{refs: 1}}
		name, ok := r.spell(elem)
		if opening, closing := r.starting(e); ok && opening != "" {
			r.wrap(e, opening+"&"+name, closing)
		}
		return
	}
	call, _ := stack[len(stack)-1].(*ast.CallExpr)
	_, returned := stack[len(stack)-1].(*ast.ReturnStmt)
	if len(e.Elts) > 0 && (returned || call != nil && r.isBuiltin(call, "append")) {
		r.pass(e, "Made", r.from(born, e))
	}
}

// spell returns source for t, if that needs no import.
func (r *rewriter) spell(t types.Type) (name string, ok bool) {
	ok = true
	name = types.TypeString(t, func(pkg *types.Package) string {
		ok = ok && pkg == r.pkg.Types
		return ""
	})
	return name, ok
}

func (r *rewriter) isBuiltin(call *ast.CallExpr, name string) bool {
	builtin, ok := typeutil.Callee(r.pkg.Info, call).(*types.Builtin)
	return ok && builtin.Name() == name
}

func (r *rewriter) allocation(call *ast.CallExpr) {
	if !r.isBuiltin(call, "new") {
		return
	}
	if arg := call.Args[0]; r.pkg.Info.Types[arg].IsType() {
		r.pass(call, "Born", slices.DeleteFunc(r.counters.within(r.typeOf(arg)), func(p place) bool { return !p.zeroIsOne }))
	} else {
		r.start(call, arg)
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
			r.startAfter(s, target, s.Rhs[i])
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
					r.startAfter(s, name, spec.Values[i])
				}
			}
		}
	}
}

func (r *rewriter) startAfter(s ast.Stmt, target, value ast.Expr) {
	if literal, ok := ast.Unparen(value).(*ast.CompositeLit); ok && len(literal.Elts) == 0 {
		return // *p = T{} wipes an object, even where zero stands for one
	}
	if opening, closing := r.starting(value); opening != "" && r.repeatable(target) && types.Identical(r.typeOf(target), r.typeOf(value)) {
		r.after(s, "; "+opening+"&"+r.text(target)+closing)
	}
}
