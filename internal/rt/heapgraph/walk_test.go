package heapgraph

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

var escaped any

// reaches reports whether a walk from the value that build returns finds the needle that it is given.
func reaches[T any](build func(*needle) T) bool {
	n := new(needle)
	holder := new(build(n))
	escaped = holder
	b := newBuilder(nil, 2)
	b.counters = []counterAt{{uintptr(unsafe.Pointer(&n.count)), 1}}
	b.scanRegion(region{0, 1, unsafe.Pointer(holder), b.shapes.of(reflect.TypeFor[T]())})
	return slices.Contains(slices.Concat(b.finish().Components([]Node{0})...), 1)
}

func TestThisRuntimeIsLaidOutAsExpected(t *testing.T) { assert.True(t, layoutsHold()) }

func TestTheWalkLooksInEveryContainer(t *testing.T) {
	type boxed struct{ _, b *needle }
	type ignored struct {
		n *needle `refleak:"-"`
	}
	assert.True(t, reaches(func(n *needle) [3]*needle { return [3]*needle{2: n} }), "array")
	assert.True(t, reaches(func(n *needle) map[*needle]bool { return map[*needle]bool{n: true} }), "key")
	assert.True(t, reaches(func(n *needle) any { return n }), "direct interface")
	assert.True(t, reaches(func(n *needle) any { return boxed{b: n} }), "indirect interface")
	assert.True(t, reaches(func(n *needle) *atomic.Pointer[needle] { p := new(atomic.Pointer[needle]); p.Store(n); return p }), "atomic.Pointer")
	assert.True(t, reaches(func(n *needle) *sync.Map { m := new(sync.Map); m.Store(1, n); return m }), "sync.Map")

	assert.False(t, reaches(func(n *needle) []*needle { return []*needle{nil, n}[:1] }), "past a slice's length")
	assert.False(t, reaches(func(n *needle) uintptr { return uintptr(unsafe.Pointer(n)) }), "a number")
	assert.False(t, reaches(func(n *needle) ignored { return ignored{n} }), "a field that is tagged")
}

func TestAComponentComesBeforeThoseThatItLeadsTo(t *testing.T) {
	var g Graph
	g.index(5, []edge{{0, 1}, {1, 2}, {2, 1}, {2, 3}})
	components := g.Components([]Node{3, 0})
	for _, c := range components {
		slices.Sort(c)
	}
	assert.Equal(t, [][]Node{{0}, {1, 2}, {3}}, components)
}
