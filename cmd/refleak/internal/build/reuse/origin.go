package reuse

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/refleak/refleak/internal/convention/typekind"
)

// An origin is the set of places from which a value, on its way into a field, may have its memory.
type origin uint8

const (
	itself  origin = 1 << iota // that field
	grown                      // with itself: and it is longer now
	fresh                      // an allocation in sight
	called                     // some function
	foreign                    // a parameter, another field, or anything else

	nothing origin = 0
)

// allocators are the standard library's functions whose result is new, and theirs alone.
var allocators = strings.Fields(`bufio.NewReader bufio.NewReaderSize bufio.NewWriter bufio.NewWriterSize bytes.Clone slices.Clone`)

// wrappers are those whose result has the memory of their argument.
var wrappers = []string{"bytes.NewBuffer"}

func (s *study) findValues(root inspector.Cursor) {
	add := func(target, value ast.Expr) {
		if name, ok := target.(*ast.Ident); ok {
			s.values[s.info.ObjectOf(name)] = append(s.values[s.info.ObjectOf(name)], value)
		}
	}
	for at := range root.Preorder((*ast.AssignStmt)(nil), (*ast.ValueSpec)(nil), (*ast.Field)(nil), (*ast.RangeStmt)(nil)) {
		switch n := at.Node().(type) {
		case *ast.AssignStmt:
			for i, target := range n.Lhs {
				add(target, n.Rhs[min(i, len(n.Rhs)-1)])
			}
		case *ast.ValueSpec:
			for i := 0; i < len(n.Names) && len(n.Values) > 0; i++ {
				add(n.Names[i], n.Values[min(i, len(n.Values)-1)])
			}
		case *ast.Field:
			for _, name := range n.Names {
				add(name, nil)
			}
		case *ast.RangeStmt:
			add(n.Value, nil)
		}
	}
}

// local returns the variable that e names, if that is a function's own.
func (s *study) local(e ast.Expr) types.Object {
	name, _ := ast.Unparen(e).(*ast.Ident)
	if v, ok := s.info.Uses[name].(*types.Var); ok && !v.IsField() && v.Parent() != v.Pkg().Scope() {
		return v
	}
	return nil
}

func (s *study) originOf(e ast.Expr, f field, seen map[types.Object]bool) origin {
	if e == nil || s.info.Types[e].IsNil() {
		return nothing
	}
	if other := s.selected(e); other.Var == f.Var && other.holder == f.holder {
		return itself
	}
	if v := s.local(e); v != nil {
		from := s.originOfLocal(v, f, seen)
		// A working copy of the field, which a loop grows and stores back, goes to no other struct.
		if from&(fresh|itself) == fresh && s.mayBeShared(e, v) {
			from |= foreign
		}
		return from
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.SliceExpr:
		from := s.originOf(e.X, f, seen)
		if from&itself != 0 && s.mentions(e.High, f, map[types.Object]bool{}) { // x.f[:len(x.f)+n]
			from |= grown
		}
		return from
	case *ast.CompositeLit:
		if _, isStruct := s.info.TypeOf(e).Underlying().(*types.Struct); isStruct && len(e.Elts) == 0 {
			return nothing
		}
		return fresh
	case *ast.UnaryExpr:
		if _, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok && e.Op == token.AND {
			return fresh
		}
	case *ast.CallExpr:
		return s.originOfCall(e, f, seen)
	}
	return foreign
}

func (s *study) originOfLocal(v types.Object, f field, seen map[types.Object]bool) (from origin) {
	if seen[v] { // b = append(b, ...) adds nothing to where b is from, but for being longer
		return nothing
	}
	seen[v] = true
	defer delete(seen, v)
	if len(seen) > maxChain || v.(*types.Var).Kind() == types.LocalVar && len(s.values[v]) == 0 {
		return foreign
	}
	for _, value := range s.values[v] {
		if value == nil {
			from |= foreign
		}
		from |= s.originOf(value, f, seen)
	}
	return from
}

// maxChain bounds how many variables a value is followed through.
const maxChain = 3

func (s *study) originOfCall(call *ast.CallExpr, f field, seen map[types.Object]bool) origin {
	var name string
	if callee := typeutil.StaticCallee(s.info, call); callee != nil {
		name = callee.FullName()
	}
	switch builtin := s.builtin(call); {
	case builtin == "make", builtin == "new", slices.Contains(allocators, name):
		return fresh
	case builtin == "append":
		if from := s.originOf(call.Args[0], f, seen); from != nothing {
			return from | grown
		}
		return fresh | grown
	case slices.Contains(wrappers, name):
		return s.originOf(call.Args[0], f, seen) | fresh
	case s.info.Types[call.Fun].IsType():
		return s.originOf(call.Args[0], f, seen)
	}
	for _, arg := range call.Args { // strconv.AppendInt(x.f, ...)
		if v := s.local(arg); typekind.IsSlice(f.Type()) && typekind.IsSlice(s.info.TypeOf(arg)) && (seen[v] || s.originOf(arg, f, seen)&itself != 0) {
			return s.originOf(arg, f, seen) | grown
		}
	}
	return called
}

// fieldsBehind returns the field that e is, or those that it is a copy of.
func (s *study) fieldsBehind(e ast.Expr) []field {
	fields := []field{s.selected(e)}
	if v := s.local(e); v != nil {
		for _, value := range s.values[v] {
			fields = append(fields, s.selected(value))
		}
	}
	return slices.DeleteFunc(fields, func(f field) bool { return f.Var == nil })
}

// mentions reports whether n has f in it, or a variable that was worked out from f.
func (s *study) mentions(n ast.Node, f field, seen map[types.Object]bool) bool {
	if n == nil {
		return false
	}
	for inner := range ast.Preorder(n) {
		e, _ := inner.(ast.Expr)
		if s.selected(e).Var == f.Var {
			return true
		}
		if v := s.local(e); v != nil && !seen[v] {
			if seen[v] = true; slices.ContainsFunc(s.values[v], func(value ast.Expr) bool { return s.mentions(value, f, seen) }) {
				return true
			}
		}
	}
	return false
}

func (s *study) builtin(call *ast.CallExpr) string {
	if builtin, ok := typeutil.Callee(s.info, call).(*types.Builtin); ok {
		return builtin.Name()
	}
	return ""
}

func (s *study) isZero(e ast.Expr) bool {
	value := s.info.Types[e].Value
	return value != nil && value.Kind() == constant.Int && constant.Sign(value) == 0
}
