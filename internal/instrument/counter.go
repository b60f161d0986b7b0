package instrument

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/convention"
)

// A counter is a field that holds a reference count, or points to one.
type counter struct {
	owner     string // the name of a type that it counts for
	integer   string // the predeclared type of the number inside
	zeroIsOne bool
}

type counters struct {
	fields map[*types.Var]*counter
	// named has the package's own integer types that serve as counters, whose
	// methods change the count with no field in sight.
	named map[*types.TypeName]*counter
}

func findCounters(pkg *types.Package, counted []*convention.Type, result *Result) *counters {
	found := &counters{map[*types.Var]*counter{}, map[*types.TypeName]*counter{}}
	for _, t := range counted {
		name, ok := pkg.Scope().Lookup(t.Name).(*types.TypeName)
		if !ok {
			continue
		}
		if integer, ok := name.Type().Underlying().(*types.Basic); ok && integerIn(integer) != nil {
			found.named[name] = &counter{owner: t.Name, integer: integer.Name(), zeroIsOne: t.ZeroIsOne}
			result.Types = append(result.Types, t.Name)
			continue
		}
		field := lastField(pkg, name.Type(), t.Counter)
		if field == nil {
			if hidesCount(name.Type(), t) {
				result.Gaps = append(result.Gaps, t.Name+" can be acquired and released, but no field of it was found to hold the count")
			}
			continue
		}
		if field.Pkg() != pkg || isRefcnt(field.Type()) {
			continue // tracked where it is declared
		}
		integer := integerIn(behind(field.Type()))
		if integer == nil && releases(field.Type(), t.Method(convention.Release), 0) {
			continue // a counted type of another package
		}
		if integer == nil {
			result.Gaps = append(result.Gaps, fmt.Sprintf("%s keeps its count in a %s, which cannot be instrumented", t.Name, field.Type()))
			continue
		}
		result.Types = append(result.Types, t.Name)
		if found.fields[field] != nil {
			continue
		}
		c := &counter{owner: t.Name, integer: integer.Name(), zeroIsOne: t.ZeroIsOne}
		found.fields[field] = c
		if named, ok := types.Unalias(behind(field.Type())).(*types.Named); ok && named.Obj().Pkg() == pkg && named.NumMethods() > 0 {
			found.named[named.Obj()] = c
		}
	}
	return found
}

func lastField(pkg *types.Package, t types.Type, path []string) *types.Var {
	var field *types.Var
	for _, name := range path {
		obj, _, _ := types.LookupFieldOrMethod(t, true, pkg, name)
		next, ok := obj.(*types.Var)
		if !ok {
			return field
		}
		field, t = next.Origin(), next.Type()
	}
	return field
}

// hidesCount tells a type with a count that was not found from one that needs
// none: an interface, a slice, or a wrapper around something else that is released.
func hidesCount(t types.Type, counted *convention.Type) bool {
	s, ok := t.Underlying().(*types.Struct)
	if !ok || counted.Method(convention.Acquire) == "" {
		return false
	}
	return s.NumFields() > 0 && !releases(s, counted.Method(convention.Release), 3)
}

func releases(t types.Type, method string, depth int) bool {
	if obj, _, _ := types.LookupFieldOrMethod(t, true, nil, method); obj != nil || isRefcnt(t) {
		return true
	}
	if depth == 0 {
		return false
	}
	switch t := behind(t).Underlying().(type) {
	case *types.Struct:
		for field := range t.Fields() {
			if releases(field.Type(), method, depth-1) {
				return true
			}
		}
	case *types.Interface:
		return true
	case interface{ Elem() types.Type }:
		return releases(t.Elem(), method, depth-1)
	}
	return false
}

func isRefcnt(t types.Type) bool {
	named, ok := types.Unalias(behind(t)).(*types.Named)
	return ok && named.Obj().Pkg() != nil && strings.HasPrefix(named.Obj().Pkg().Path(), "github.com/refleak/refleak/")
}

// integerIn returns the integer that is all of t's memory, as in an atomic.Int32, or nil.
func integerIn(t types.Type) *types.Basic {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		if t.Info()&types.IsInteger != 0 {
			return t
		}
	case *types.Struct:
		sized := slices.DeleteFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return isEmpty(f.Type()) })
		if len(sized) == 1 {
			return integerIn(sized[0].Type())
		}
	}
	return nil
}

func isEmpty(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Array:
		return t.Len() == 0
	case *types.Struct:
		return !slices.ContainsFunc(slices.Collect(t.Fields()), func(f *types.Var) bool { return !isEmpty(f.Type()) })
	}
	return false
}

// A place is where a struct holds a counter within its own memory.
type place struct {
	*counter
	path []int // field indices
}

func (cs *counters) within(t types.Type) []place {
	s, ok := t.Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	var places []place
	for i := range s.NumFields() {
		field := s.Field(i)
		if c := cs.fields[field.Origin()]; c != nil {
			if pointee(field.Type()) == nil {
				places = append(places, place{c, []int{i}})
			}
			continue
		}
		for _, p := range cs.within(field.Type()) {
			places = append(places, place{p.counter, append([]int{i}, p.path...)})
		}
	}
	return places
}

// A mention is an expression that stands for a counter, or for its address.
type mention struct {
	*counter
	// object is Go source for a pointer to the counted value, or "nil".
	object string
}

// mentioned finds the counter that e is or points to, looking through
// parentheses, &, * and conversions, which it marks as handled.
func (r *rewriter) mentioned(e ast.Expr) (m mention, ok bool) {
	switch inner := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		if inner.Op == token.AND {
			r.handled[inner] = true
			return r.mentioned(inner.X)
		}
	case *ast.StarExpr:
		return r.mentioned(inner.X)
	case *ast.CallExpr:
		if r.pkg.Info.Types[inner.Fun].IsType() && pointee(r.typeOf(inner)) != nil {
			return r.mentioned(inner.Args[0])
		}
	case *ast.SelectorExpr:
		if s := r.pkg.Info.Selections[inner]; s != nil && s.Kind() == types.FieldVal {
			if c := r.counters.fields[s.Obj().(*types.Var).Origin()]; c != nil {
				return mention{c, r.object(inner)}, true
			}
		}
	case *ast.Ident:
		if named, isNamed := types.Unalias(pointee(r.typeOf(inner))).(*types.Named); isNamed {
			if c := r.counters.named[named.Obj()]; c != nil {
				return mention{c, inner.Name}, true
			}
		}
	}
	return mention{}, false
}

// object returns source for a pointer to the outermost value that has the selected field in its own memory.
func (r *rewriter) object(field *ast.SelectorExpr) string {
	if !r.repeatable(field.X) {
		return "nil"
	}
	selection := r.pkg.Info.Selections[field]
	var object string
	text, t := r.text(field.X), selection.Recv()
	for _, index := range selection.Index() {
		if pointee(t) != nil {
			object = text
		}
		s, ok := behind(t).Underlying().(*types.Struct)
		if !ok {
			return "nil"
		}
		text, t = text+"."+s.Field(index).Name(), s.Field(index).Type()
	}
	if object != "" {
		return object
	}
	if outer, ok := ast.Unparen(field.X).(*ast.SelectorExpr); ok && r.pkg.Info.Selections[outer] != nil && isEmbedded(r.pkg.Info.Selections[outer]) {
		return r.object(outer)
	}
	if !r.pkg.Info.Types[field.X].Addressable() {
		return "nil"
	}
	return "&" + r.text(field.X)
}

func isEmbedded(s *types.Selection) bool {
	field, ok := s.Obj().(*types.Var)
	return ok && field.Embedded()
}
