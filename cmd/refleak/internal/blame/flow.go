package blame

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/refleak/refleak/internal/convention/syntax"
)

// A flow follows one reference through the function in which it came into being.
type flow struct {
	*file
	step
	counted func(*types.Named) bool
	holders map[holder]bool
	// filled has the assignments' targets that got the reference.
	filled []ast.Expr
}

// A holder is a variable, or a field of one, through which the reference can be reached.
type holder struct {
	variable types.Object
	fields   string
}

func newFlow(f *file, s step, from route, counted func(*types.Named) bool) *flow {
	fl := &flow{file: f, step: s, counted: counted, holders: map[holder]bool{}}
	if from.kind == viaCounter {
		// The subject is the count, or lies between it and the object.
		for e := s.subject; e != nil; e = operand(e) {
			fl.add(e)
		}
	} else {
		fl.hold(fl.whole(s.subject))
	}
	for size := -1; size != len(fl.holders); {
		size = len(fl.holders)
		ast.Inspect(bodyOf(s.function), fl.spread)
	}
	return fl
}

// whole returns the object that e is a part of, if e is no object of its own, as refs in x.refs.init() is not.
func (fl *flow) whole(e ast.Expr) ast.Expr {
	if inner := viewed(e); inner != nil {
		return fl.whole(inner)
	}
	part, ok := e.(*ast.SelectorExpr)
	if t := fl.info.TypeOf(e); ok && t != nil && fl.isCounted(part.X) {
		switch t := t.Underlying().(type) {
		case *types.Struct:
			return fl.whole(part.X)
		case *types.Basic:
			if t.Kind() != types.Invalid {
				return fl.whole(part.X)
			}
		}
	}
	return e
}

func (fl *flow) holderOf(e ast.Expr) (h holder) {
	for ; e != nil; e = operand(e) {
		switch e := e.(type) {
		case *ast.SelectorExpr:
			h.fields = "." + e.Sel.Name + h.fields
		case *ast.Ident:
			h.variable = fl.info.ObjectOf(e)
		}
	}
	return h
}

func (fl *flow) add(e ast.Expr) {
	if h := fl.holderOf(e); h.variable != nil {
		fl.holders[h] = true
	}
}

// hold notes that e has the reference, and so has whatever e is a part of. A
// counted parent is an exception. Were it leaked too, this reference would
// have been folded under it, so the fault is between here and its last release.
func (fl *flow) hold(e ast.Expr) {
	for ; e != nil; e = operand(e) {
		fl.add(e)
		if field, ok := e.(*ast.SelectorExpr); ok && fl.isCounted(field.X) {
			return
		}
	}
}

func (fl *flow) isCounted(e ast.Expr) bool {
	t := fl.info.TypeOf(e)
	if p, ok := t.(*types.Pointer); ok {
		t = p.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	return ok && fl.counted(named)
}

func (fl *flow) spread(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.AssignStmt:
		fl.assign(n.Lhs, n.Rhs)
	case *ast.ValueSpec:
		names := make([]ast.Expr, len(n.Names))
		for i, name := range n.Names {
			names[i] = name
		}
		fl.assign(names, n.Values)
	case *ast.RangeStmt:
		if fl.value == nil && n.Value != nil && fl.carries(n.Value) {
			fl.hold(n.X)
		}
	}
	return true
}

func (fl *flow) assign(targets, values []ast.Expr) {
	for i, value := range values {
		switch {
		case value == fl.value && len(values) == 1:
			fl.fill(targets[min(fl.result, len(targets)-1)])
		case i < len(targets) && fl.carries(value):
			fl.fill(targets[i])
		}
	}
}

func (fl *flow) fill(target ast.Expr) {
	fl.hold(target)
	if !slices.Contains(fl.filled, target) {
		fl.filled = append(fl.filled, target)
	}
}

// carries reports whether the value of e has the reference.
func (fl *flow) carries(e ast.Expr) bool {
	if e == fl.value || fl.holders[fl.holderOf(e)] {
		return true
	}
	switch e := e.(type) {
	case *ast.KeyValueExpr:
		return fl.carries(e.Value)
	case *ast.CompositeLit:
		return slices.ContainsFunc(e.Elts, fl.carries) && (!fl.isCounted(e) || fl.embedsHolder(e))
	case *ast.CallExpr:
		if syntax.CalleeName(e) == "append" || fl.info.Types[e.Fun].IsType() {
			return slices.ContainsFunc(e.Args, fl.carries)
		}
	}
	inner := viewed(e)
	return inner != nil && fl.carries(inner)
}

// embedsHolder reports whether the literal takes its count from the field that has the reference.
func (fl *flow) embedsHolder(literal *ast.CompositeLit) bool {
	s, ok := fl.info.TypeOf(literal).Underlying().(*types.Struct)
	if !ok {
		return false
	}
	for i, element := range literal.Elts {
		for j := range s.NumFields() {
			pair, keyed := element.(*ast.KeyValueExpr)
			matches := !keyed && i == j || keyed && types.ExprString(pair.Key) == s.Field(j).Name()
			if matches && s.Field(j).Embedded() && fl.carries(element) {
				return true
			}
		}
	}
	return false
}
