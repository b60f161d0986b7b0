package convention

import (
	"go/types"
	"strings"

	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// isBare reports whether t shows no way to release it, so that only a function can.
func (p *Pairs) isBare(t types.Type) bool {
	if p.Type(t) != nil || p.set.holds(t, map[types.Type]bool{}) {
		return false
	}
	// The rewriter does not hear of a count that lies in C.
	if named := NamedOf(t); named != nil {
		for method := range methodSet(named).Methods() {
			if naming.Raises(method.Obj().Name()) && naming.ForReferences(method.Obj().Name()) {
				return false
			}
		}
	}
	return true
}

// Identifies reports whether a value of type t tells one resource from another: by being its address, or its number.
func (p *Pairs) Identifies(t types.Type) bool {
	if named, ok := types.Unalias(t).(*types.Named); ok && p.Type(t) != nil {
		for method := range named.Methods() {
			if p.Type(t).Op(method.Name()) == Release && typekind.IsPointer(method.Signature().Recv().Type()) {
				return false // it would be acquired as a value, and released as an address
			}
		}
	}
	return isAddress(t) || isNumber(t)
}

// unwrapped returns what a value of type t is made of.
func unwrapped(t types.Type) types.Type {
	for {
		s, ok := t.Underlying().(*types.Struct)
		if !ok || s.NumFields() != 1 {
			return t.Underlying()
		}
		t = s.Field(0).Type()
	}
}

func isNumber(t types.Type) bool { return typekind.IsInteger(unwrapped(t)) }

func isAddress(t types.Type) bool {
	switch u := unwrapped(t).(type) {
	case *types.Pointer, *types.Map, *types.Chan:
		return true
	case *types.Interface:
		return !typekind.IsError(t) && !isContext(t)
	case *types.Slice: // a rule for a slice of handles is about each of them
		return !isAddress(u.Elem()) && (!isNumber(u.Elem()) || isPlainOrC(u.Elem()))
	case *types.Basic:
		return u.Kind() == types.UnsafePointer
	}
	return false
}

// isPlainOrC reports whether no Go package has given t, or what it points to, a name.
func isPlainOrC(t types.Type) bool {
	return NamedOf(t) == nil || strings.HasPrefix(NamedOf(t).Obj().Name(), "_Ctype_")
}

// Family names the numbers that a value of type t is one of, as a parameter or a result of fn. It is empty for an address.
func Family(t types.Type, fn *types.Func) string {
	if !isNumber(t) {
		return ""
	}
	if named := NamedOf(t); named != nil {
		return named.Obj().Pkg().Path() + "." + named.Obj().Name()
	}
	return fn.Pkg().Path()
}
