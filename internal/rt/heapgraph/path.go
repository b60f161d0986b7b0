package heapgraph

import (
	"reflect"
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/rt/goruntime"
)

const (
	element = "[…]"
	// A longer path loses its middle.
	maxPathSteps = 12
)

// pathTo spells the way to a word as Go would, with no keys or indices.
func (s *search) pathTo(at place) string {
	var steps []string
	for ; at.region >= 0; at = s.origins[at.region] {
		shape := s.queue[at.region].shape
		// A linked list or a tree takes the same step many times, which says nothing more.
		if step := stepTo(shape.typ, at.offset%shape.size); step != "" && (step == element || !slices.Contains(steps[max(0, len(steps)-2):], step)) {
			steps = append(steps, step)
		}
	}
	slices.Reverse(steps)
	if len(steps) > maxPathSteps {
		steps = slices.Replace(steps, maxPathSteps/2, len(steps)-maxPathSteps/2, ".…")
	}
	return s.variables[at.offset].Name + strings.Join(steps, "")
}

// stepTo spells the way through the word at offset in a value of type t. It leaves out the insides of the standard containers.
func stepTo(t reflect.Type, offset uintptr) string {
	switch {
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Chan:
		if isInert(t.Elem()) {
			return "" // it is what was looked for, as a mapping is
		}
		return element
	case t.PkgPath() == "sync" && t.Name() == "Map":
		return element
	case t.Kind() == reflect.Array:
		return element + stepTo(t.Elem(), offset%t.Elem().Size())
	case t.Kind() != reflect.Struct, isPlumbing(t):
		return ""
	}
	f := fieldAt(t, offset)
	switch offset -= f.Offset; {
	case isMapGroup(t):
		offset %= f.Type.Elem().Size()
		entry := fieldAt(f.Type.Elem(), offset)
		return element + stepTo(entry.Type, offset-entry.Offset)
	case f.Anonymous:
		return stepTo(f.Type, offset)
	}
	return "." + f.Name + stepTo(f.Type, offset)
}

func fieldAt(t reflect.Type, offset uintptr) (last reflect.StructField) {
	for f := range t.Fields() {
		if last = f; offset-f.Offset < f.Type.Size() {
			break
		}
	}
	return last
}

func isPlumbing(t reflect.Type) bool {
	switch path := t.PkgPath(); path {
	case "sync/atomic", "internal/sync", reflect.TypeFor[goruntime.SyncMapEntry]().PkgPath():
		return true
	default:
		return strings.HasSuffix(path, "/refleak/sharedptr")
	}
}

// isMapGroup recognizes what goruntime.MapGroup returns: a control word, and an array of entries.
func isMapGroup(t reflect.Type) bool {
	return t.NumField() > 1 && t.Field(0).Name == "ctrl" && t.Field(1).Type.Kind() == reflect.Array &&
		t.Field(1).Type.Elem().Kind() == reflect.Struct && strings.HasPrefix(t.String(), "map.group[")
}
