package convention

import (
	"go/types"
	"slices"

	"github.com/refleak/refleak/internal/convention/typekind"
)

// numberIn returns the way to the one integer in t: t itself, the inside of an
// atomic.Int32, or the field beside a lock. Its result is nil if t has no such integer.
func numberIn(t types.Type) (way []types.Type) {
	if typekind.IsInteger(t) {
		return []types.Type{t}
	}
	s, ok := t.Underlying().(*types.Struct)
	if named := NamedOf(t); !ok || named != nil && named.Obj().Pkg().Path() == "sync" {
		return nil
	}
	for field := range s.Fields() {
		if inner := numberIn(field.Type()); inner != nil && field.Name() != "_" {
			if way != nil {
				return nil
			}
			way = append([]types.Type{t}, inner...)
		}
	}
	return way
}

// measure fills in where c's number lies, in its field and in the struct that declares that.
func (c *Counter) measure(sizes types.Sizes, owner types.Type, path fieldPath) {
	held := owner
	if len(path) > 0 {
		held = typekind.Deref(path[len(path)-1].Type())
	}
	way := numberIn(held)
	if way == nil { // a wait group
		return
	}
	c.Size = uint8(sizes.Sizeof(way[len(way)-1]))
	for i, t := range way[:len(way)-1] {
		fields := fieldsOf(t)
		at := slices.IndexFunc(fields, func(f *types.Var) bool { return f.Type() == way[i+1] && f.Name() != "_" })
		c.Offset += uint32(sizes.Offsetsof(fields[:at+1])[at])
	}
	if len(path) == 0 || path[len(path)-1:].indirect() {
		return
	}
	if len(path) > 1 {
		owner = typekind.Deref(path[len(path)-2].Type())
	}
	// In a generic struct, only the fields before the first of unknown size lie where they always do.
	fields := fieldsOf(owner)
	if unknown := slices.IndexFunc(fields, func(f *types.Var) bool { return !hasSize(f.Type()) }); unknown >= 0 {
		fields = fields[:unknown]
	}
	if at := slices.IndexFunc(fields, func(f *types.Var) bool { return f.Origin() == c.field }); at >= 0 {
		offsets, last := sizes.Offsetsof(fields), len(fields)-1
		c.Before = uint32(offsets[at]) + c.Offset
		c.After = uint32(offsets[last]+sizes.Sizeof(fields[last].Type())) - c.Before - uint32(c.Size)
	}
}

func fieldsOf(t types.Type) []*types.Var {
	if s, ok := t.Underlying().(*types.Struct); ok {
		return slices.Collect(s.Fields())
	}
	return nil
}

// hasSize reports whether the size of t is the same for all type arguments.
func hasSize(t types.Type) bool {
	if _, isParameter := types.Unalias(t).(*types.TypeParam); isParameter {
		return false
	}
	if array, ok := t.Underlying().(*types.Array); ok {
		return hasSize(array.Elem())
	}
	return !slices.ContainsFunc(fieldsOf(t), func(f *types.Var) bool { return !hasSize(f.Type()) })
}
