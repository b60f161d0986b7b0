package sanitizer

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	_ "unsafe" // for linkname

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
)

// A project's own free list cannot be made to wait. What goes into one is marked
// until a keeper of the list, a function that mentions it, touches or returns it.

var recycledCount atomic.Int64

// Recycled begins a function that a convention says recycles the object. Keepers has the
// names of those functions, all of its own package, between spaces. Its own comes first.
//
//go:linkname Recycled
func Recycled(object any, keepers string) {
	if object == nil || !running.Load() {
		return
	}
	t, data := typeOf(object)
	if spans := t.appendSpans(nil, data); len(spans) > 0 && !isMarked(spans[0].start) {
		recycledCount.Add(1)
		// It would take as much memory without being marked.
		t.queue.add(&hold{object: object, keepers: keepers, released: callstack.Current(), acquired: takeAcquisition(spans[0].start)}, spans)
	}
}

// Retired is Recycled for what looks like the last release of a counted object, if its count agrees.
//
//go:linkname Retired
func Retired(object any, keepers string) {
	if f, number := live.CountIn(object, 0); f != nil && (f.Recycles || f.References(goruntime.Peek(number, f.Size)) <= 0) {
		Recycled(object, keepers)
	}
}

// HandedOut is given a pointer to each result of a keeper, as that returns. The memory may be in a field of the result.
//
//go:linkname HandedOut
func HandedOut(result any) {
	if running.Load() {
		handOut(reflect.ValueOf(result).Elem(), 3, callstack.Current())
	}
}

func handOut(v reflect.Value, depth int, stack callstack.ID) {
	var s span
	switch v.Kind() {
	case reflect.Pointer:
		s = span{v.UnsafePointer(), v.Type().Elem().Size()}
	case reflect.Slice:
		s = span{v.UnsafePointer(), uintptr(cmp.Or(v.Len(), v.Cap())) * v.Type().Elem().Size()}
	case reflect.Map, reflect.UnsafePointer:
		s = span{v.UnsafePointer(), 1}
	case reflect.Struct:
		for i := range v.NumField() {
			handOut(v.Field(i), depth, stack)
		}
	}
	if s.start != nil && s.size > 0 {
		revive(s)
		noteAcquisition(s.start, stack)
	}
	if kind := v.Kind(); depth > 1 && (kind == reflect.Pointer || kind == reflect.Interface) {
		handOut(v.Elem(), depth-1, stack)
	}
}

// revive ends the holds of the recycled objects that have memory in s.
func revive(s span) { reviveAt(uintptr(s.start), s.size) }

func reviveAt(start, size uintptr) {
	if recycledCount.Load() == 0 {
		return
	}
	eachQueue(func(q *queue) {
		if q.recycles {
			q.dropIf(func(h *hold) bool { return h.keepers != "" && h.overlaps(start, size) })
		}
	})
}

// keeperIn returns which of h's keepers is outermost on the stack, counting from 0 for the function that recycles, or -1.
func (h *hold) keeperIn(stack []report.Frame) int {
	if h.keepers == "" {
		return -1
	}
	keepers, pkg, found := strings.Fields(h.keepers), report.PackageOf(h.released.Site()), -1
	for _, f := range stack {
		name := strings.TrimSuffix(report.Declaration(f), "[...]")
		if i := slices.IndexFunc(keepers, func(keeper string) bool { return strings.HasSuffix(name, "."+keeper) }); i >= 0 && found != 0 && report.PackageOf(f) == pkg {
			found = i
		}
	}
	return found
}
