package convention

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/syntax"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// A looseCount belongs to no type that the package declares at its top level. It is
// followed at run time alone, if it is named for references and a release tests it:
//
//	var refs int                          // of a C library's users
//	type shared struct{ refs int32 }      // inside a function
//	var refs atomic.Int32                 // inside a function, and lowered by a closure
type looseCount struct {
	v *types.Var
	// holder is the struct that has v as a field, or nil.
	holder types.Type
}

func (l looseCount) name() string {
	if named, ok := types.Unalias(l.holder).(*types.Named); ok {
		return named.Obj().Name() + "." + l.v.Name()
	}
	return l.v.Name()
}

func (in *inference) looseCounts() (all []looseCount) {
	changes := map[looseCount][]site{}
	for _, s := range in.indexed().sites {
		if l := in.looseAt(s); l.v != nil {
			if changes[l] = append(changes[l], s); len(changes[l]) == 1 {
				all = append(all, l)
			}
		}
	}
	return slices.DeleteFunc(all, func(l looseCount) bool {
		raises := func(s site) bool { return s.step == stepUp || s.step == stepOne || s.Verb == Store && l.v.IsField() }
		releases := func(s site) bool { return s.step == stepDown && in.searchAt(s).ending() != ending{} }
		if l.v.Kind() == types.LocalVar {
			return !slices.ContainsFunc(changes[l], func(s site) bool { return releases(s) && captures(s, l.v) })
		}
		return !slices.ContainsFunc(changes[l], releases) || !slices.ContainsFunc(changes[l], raises) && in.useOf(fieldPath{l.v})&counterStarted == 0
	})
}

// looseAt returns the variable that s changes, if that may be one.
func (in *inference) looseAt(s site) (l looseCount) {
	info := in.pkg.Info
	switch place := syntax.Place(info, s.Target).(type) {
	case *ast.Ident:
		if v, ok := info.Uses[place].(*types.Var); ok && (v.Kind() == types.PackageVar || v.Kind() == types.LocalVar) {
			l.v = v
		}
	case *ast.SelectorExpr:
		if selection := info.Selections[place]; selection != nil && len(selection.Index()) == 1 {
			l = looseCount{selection.Obj().(*types.Var).Origin(), typekind.Deref(selection.Recv())}
		}
	}
	if l.v == nil || l.v.Pkg() != in.pkg.Types || !naming.ForReferences(l.v.Name()) || typekind.IsPointer(l.v.Type()) || numberIn(l.v.Type()) == nil ||
		l.holder != nil && slices.ContainsFunc(declaredTypes(in.pkg.Types), func(named *types.Named) bool { return embodies(named, l.v) }) {
		return looseCount{}
	}
	return l
}

// embodies reports whether field lies in the memory of a t.
func embodies(t types.Type, field *types.Var) bool {
	return slices.ContainsFunc(fieldsOf(t), func(f *types.Var) bool { return f.Origin() == field || embodies(f.Type(), field) })
}

// captures reports whether the change is made by a closure, and v declared outside it.
func captures(s site, v *types.Var) bool {
	for n := range ast.Preorder(s.decl) {
		if _, ok := n.(*ast.FuncLit); ok && v.Pos() < n.Pos() && n.Pos() < s.Node.Pos() && s.Node.End() <= n.End() {
			return true
		}
	}
	return false
}

func (cs *Counters) addLoose(l looseCount) {
	pkg := cs.in.pkg
	c := &Counter{Package: pkg.Types.Path(), Owner: l.name(), Loose: true, field: l.v, releases: map[*types.Func]bool{}}
	c.Name, c.Type = fmt.Sprint(c.Package, ".", c.Owner, ".", len(cs.All)), pkg.Types.Name()+"."+c.Owner
	if l.holder == nil {
		c.measure(cs.sizes, l.v.Type(), nil)
	} else {
		c.measure(cs.sizes, l.holder, fieldPath{l.v})
	}
	cs.All, cs.Types, cs.byField[l.v] = append(cs.All, c), append(cs.Types, c.Owner), c
}
