package instrument

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// A counter is a field that holds a reference count or points to one, or an
// integer type that is one. Each becomes a probe.Kind.
type counter struct {
	variable  string // the name of that Kind
	owner     string // the name of a type that it counts for
	integer   string // the predeclared type of the number inside
	zeroIsOne bool
	// fresh is set if the package gives a new object its first reference.
	fresh bool
	// These are as in probe.Kind.
	endsAtOne, firstIsOptional, releasesEarly bool
	releases                                  []string // as stacks spell them
}

type counters struct {
	all    []*counter
	fields map[*types.Var]*counter
	// named has the package's own types that serve as counters, whose methods
	// change the count with no field in sight.
	named map[*types.TypeName]*counter
	// releases has the methods that give a reference up.
	releases map[*types.Func]*counter
}

func findCounters(pkg *types.Package, counted []*convention.Type, result *Result) *counters {
	cs := &counters{fields: map[*types.Var]*counter{}, named: map[*types.TypeName]*counter{}, releases: map[*types.Func]*counter{}}
	for _, t := range counted {
		name, ok := pkg.Scope().Lookup(t.Name).(*types.TypeName)
		if !ok || t.Untracked {
			continue
		}
		c, gap := cs.counterOf(name, t)
		if gap != "" {
			result.Gaps = append(result.Gaps, t.Name+" "+gap)
		}
		if c != nil {
			result.Types = append(result.Types, t.Name)
			c.fresh = c.fresh || t.Fresh
			cs.noteReleases(c, name, t)
		}
	}
	return cs
}

// counterOf returns the counter of the named type if this package declares it, or else what is amiss, if anything.
func (cs *counters) counterOf(name *types.TypeName, t *convention.Type) (c *counter, gap string) {
	if integer, ok := name.Type().Underlying().(*types.Basic); ok && integerIn(integer) != nil {
		return cs.ofType(name, t, integer), ""
	}
	field := lastField(name.Pkg(), name.Type(), t.Counter)
	if field == nil && hidesCount(name.Type(), t) {
		return nil, "can be acquired and released, but no field of it was found to hold the count"
	}
	if field == nil || field.Pkg() != name.Pkg() || isRefcnt(field.Type()) {
		return nil, "" // it has none, or is tracked where it is declared
	}
	integer := integerIn(typekind.Deref(field.Type()))
	own, isNamed := types.Unalias(typekind.Deref(field.Type())).(*types.Named)
	switch {
	case integer == nil && releases(field.Type(), t.Method(convention.Release), 0):
		return nil, "" // a counted type of another package
	case integer == nil:
		return nil, fmt.Sprintf("keeps its count in a %s, which cannot be instrumented", field.Type())
	case cs.fields[field] != nil:
	case isNamed && own.Obj().Pkg() == name.Pkg() && own.NumMethods() > 0:
		cs.fields[field] = cs.ofType(own.Obj(), t, integer)
	default:
		cs.fields[field] = cs.add(t, integer)
	}
	return cs.fields[field], ""
}

func (cs *counters) ofType(name *types.TypeName, t *convention.Type, integer *types.Basic) *counter {
	if cs.named[name] == nil {
		cs.named[name] = cs.add(t, integer)
	}
	return cs.named[name]
}

func (cs *counters) add(t *convention.Type, integer *types.Basic) *counter {
	c := &counter{variable: fmt.Sprint(alias, len(cs.all)), owner: t.Name, integer: integer.Name(), zeroIsOne: t.ZeroIsOne}
	cs.all = append(cs.all, c)
	return c
}

func (cs *counters) noteReleases(c *counter, name *types.TypeName, t *convention.Type) {
	for _, m := range t.Methods {
		obj, _, _ := types.LookupFieldOrMethod(name.Type(), true, name.Pkg(), m.Name)
		fn, ok := obj.(*types.Func)
		if !ok || m.Op != convention.Release || cs.releases[fn.Origin()] != nil {
			continue
		}
		cs.releases[fn.Origin()] = c
		if receiver, ok := types.Unalias(pointee(fn.Signature().Recv().Type())).(*types.Named); ok {
			c.releases = append(c.releases, "(*"+receiver.Obj().Name()+")."+m.Name)
		}
	}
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
	switch t := typekind.Deref(t).Underlying().(type) {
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
	named, ok := types.Unalias(typekind.Deref(t)).(*types.Named)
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
