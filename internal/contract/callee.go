package contract

import (
	"go/types"
	"strings"
)

// A Callee is a function, an interface method or a func type that assumptions are about.
type Callee struct {
	ID string
	// Package and Symbol name it as a conventions file would. A func type has neither.
	Package, Symbol string
	// Shape is what its implementations share with it. A function with a body of its own has none.
	Shape  string
	Params []string
}

// An Implementation is a method, or a function that is used as a value, with what its body shows.
type Implementation struct {
	Name  string
	Shape string
	Tests string `json:",omitempty"` // the package in whose tests it lies, if any: it may be a mock
	// Keeps has each claim that is true of the body.
	Keeps []Kept
	// Lends has the results that are, on some path, a value which something else goes on holding.
	Lends []int `json:",omitempty"`
}

// A Kept is a claim that is true of a body, if its own assumptions are.
type Kept struct {
	Claim   Claim
	Index   int
	When    When // OnSuccess or OnFailure for a parameter; Always for a result
	Assumes Set  `json:",omitempty"`
	// Idle means that the body is no evidence, as it ignores the parameter or returns only nil.
	Idle bool `json:",omitempty"`
}

// Shape spells a method's name and signature, or with an empty name a func type. Two packages
// spell the same one alike, whatever they call its parameters and whichever aliases they use.
func Shape(name string, sig *types.Signature) string {
	list := func(tuple *types.Tuple) string {
		var parts []string
		for v := range tuple.Variables() {
			parts = append(parts, types.TypeString(unalias(v.Type()), nil))
		}
		return strings.ReplaceAll(strings.Join(parts, ", "), "interface{}", "any")
	}
	return strings.TrimSuffix(name+"("+list(sig.Params())+") ("+list(sig.Results())+")", " ()")
}

func unalias(t types.Type) types.Type {
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		return types.NewPointer(unalias(t.Elem()))
	case *types.Slice:
		return types.NewSlice(unalias(t.Elem()))
	case *types.Chan:
		return types.NewChan(t.Dir(), unalias(t.Elem()))
	case *types.Map:
		return types.NewMap(unalias(t.Key()), unalias(t.Elem()))
	default:
		return t
	}
}
