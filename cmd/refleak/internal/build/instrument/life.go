package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/refleak/refleak/internal/convention/typekind"
)

// This file rewrites the places where a count begins with no operation on it,
// since a whole struct is made or copied there:
//
//	&T{refs: 1}         _refleak.Born(&T{refs: 1}, &_refleak0, 0)
//	*p = T{refs: 1}     *p = T{refs: 1}; _refleak.Born(&*p, &_refleak0, 0)
//	return T{refs: 1}   return _refleak.Made(T{refs: 1}, &_refleak0, 0)
//	x := newT()         x := newT(); _refleak.Arrived(&x, &_refleak0, 0)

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
	if _, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok && e.Op == token.AND && !r.samples[e] {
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
	places := r.from(born, e)
	if len(places) == 0 || len(e.Elts) == 0 || r.samples[e] {
		return
	}
	parent := stack[len(stack)-1]
	if _, ok := parent.(*ast.KeyValueExpr); ok {
		parent = stack[len(stack)-2]
	}
	var unseen bool
	switch parent := parent.(type) {
	case *ast.ReturnStmt:
		r.pass(e, "Made", places)
	case *ast.CallExpr:
		if r.isBuiltin(parent, "append") {
			r.pass(e, "Made", places)
		} else {
			unseen = !r.isBuiltin(parent, "new")
		}
	case *ast.CompositeLit:
		unseen = !typekind.IsStruct(r.valueType(parent))
	case *ast.AssignStmt:
		i := slices.Index(parent.Rhs, ast.Expr(e))
		unseen = i >= 0 && !r.hasAddress(parent.Lhs[i])
	case *ast.SendStmt:
		unseen = true
	}
	if unseen { // it may as well be a row of a test's table, which nobody releases
		r.gap(e, places[0].counter, "sets, in a value with no address,")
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
	if !r.isBuiltin(call, "new") || r.samples[call] {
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

func (r *rewriter) assignToOwner(s *ast.AssignStmt, parent ast.Node) {
	for i, target := range s.Lhs {
		r.noteFresh(target, s.Rhs, i)
	}
	if !inList(s, parent) || len(s.Lhs) != len(s.Rhs) {
		return
	}
	for i, target := range s.Lhs {
		if r.hasAddress(target) {
			r.startAfter(s, target, s.Rhs[i])
		}
	}
}

func (r *rewriter) hasAddress(e ast.Expr) bool {
	return r.pkg.Info.Types[e].Addressable() || isVariable(e)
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
	if literal, ok := ast.Unparen(value).(*ast.CompositeLit); ok && (len(literal.Elts) == 0 || r.samples[literal]) {
		return // *p = T{} wipes an object, even where zero stands for one
	}
	if opening, closing := r.starting(value); opening != "" && r.repeatable(target) && types.Identical(r.typeOf(target), r.typeOf(value)) {
		r.after(s, "; "+opening+"&"+r.text(target)+closing)
	}
}
