package convention

import (
	"go/types"
	"slices"

	"github.com/refleak/refleak/internal/convention/typekind"
)

// NamedOf returns the declared type behind t, seeing through aliases, one pointer and instantiation.
func NamedOf(t types.Type) *types.Named {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		named, _ = typekind.Deref(t).(*types.Named)
	}
	if named == nil || named.Obj().Pkg() == nil {
		return nil
	}
	return named.Origin()
}

func keyOf(named *types.Named) typeKey {
	return typeKey{named.Obj().Pkg().Path(), named.Obj().Name()}
}

// receiverOf returns the type that declares a method, or nil for a function.
func receiverOf(fn *types.Func) *types.Named {
	if recv := fn.Signature().Recv(); recv != nil {
		return NamedOf(recv.Type())
	}
	return nil
}

// SymbolOf spells fn as rules do: "Func", "Type.Method" or "C.func".
func SymbolOf(fn *types.Func) string {
	if name := CName(fn); name != "" {
		return "C." + name
	}
	if named := receiverOf(fn); named != nil {
		return named.Obj().Name() + "." + fn.Name()
	}
	return fn.Name()
}

func methodOf(named *types.Named, name string) *types.Func {
	obj, _, _ := types.LookupFieldOrMethod(named, true, named.Obj().Pkg(), name)
	fn, _ := obj.(*types.Func)
	return fn
}

// methodSet returns the methods of a variable of the type, promoted ones too.
func methodSet(named *types.Named) *types.MethodSet {
	if types.IsInterface(named) {
		return types.NewMethodSet(named)
	}
	return types.NewMethodSet(types.NewPointer(named))
}

// A fieldPath leads from a struct to a value inside it. Embedded fields are spelled out.
type fieldPath []*types.Var

// fieldsAt turns a selection's field indices into a path.
func fieldsAt(t types.Type, indices []int) fieldPath {
	var path fieldPath
	for _, i := range indices {
		st, ok := typekind.Deref(t).Underlying().(*types.Struct)
		if !ok {
			break
		}
		path = append(path, st.Field(i).Origin())
		t = st.Field(i).Type()
	}
	return path
}

// embeddedPath returns the embedded fields through which a method is promoted.
func embeddedPath(method *types.Selection) fieldPath {
	return fieldsAt(method.Recv(), method.Index()[:len(method.Index())-1])
}

// fieldsNamed is the inverse of fieldPath.names. It stops at a name that is not there.
func fieldsNamed(t types.Type, names []string) fieldPath {
	var path fieldPath
	for _, name := range names {
		st, ok := typekind.Deref(t).Underlying().(*types.Struct)
		if !ok {
			break
		}
		fields := slices.Collect(st.Fields())
		i := slices.IndexFunc(fields, func(f *types.Var) bool { return f.Name() == name })
		if i < 0 {
			break
		}
		path = append(path, fields[i].Origin())
		t = fields[i].Type()
	}
	return path
}

func (p fieldPath) names() []string {
	var names []string
	for _, f := range p {
		names = append(names, f.Name())
	}
	return names
}

// indirect reports whether the path follows a pointer or an interface.
func (p fieldPath) indirect() bool {
	return slices.ContainsFunc(p, func(f *types.Var) bool {
		return typekind.IsPointer(f.Type()) || types.IsInterface(f.Type())
	})
}

// isPlain reports whether values of t cannot carry a reference.
func isPlain(t types.Type) bool {
	_, basic := t.Underlying().(*types.Basic)
	return basic || isContext(t)
}

func isContext(t types.Type) bool {
	named := NamedOf(t)
	return named != nil && named.Obj().Name() == "Context" && types.IsInterface(named)
}
