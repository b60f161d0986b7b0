package heapgraph

import (
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/internal/rt/resource"
)

// searchFor looks for a needle from a variable v, whose value build returns.
func searchFor[T any](build func(*needle) T) Holders {
	n := new(needle)
	v := new(build(n))
	escaped = []any{v, n}
	return FindHolders([]resource.Variable{{Name: "v", Address: v}}, nil, []uintptr{uintptr(unsafe.Pointer(n))})
}

func pathOf[T any](build func(*needle) T) string { return searchFor(build).Paths[0] }

func TestAPathReadsAsGoDoes(t *testing.T) {
	type session struct {
		id      int
		backlog []*needle
	}
	type inner struct{ n *needle }
	type outer struct {
		_ *needle
		inner
	}
	type link struct {
		next  *link
		value any
	}
	many := func(n *needle) map[int]*session {
		m := map[int]*session{}
		for i := range 2000 {
			m[i] = &session{id: i}
		}
		m[1234].backlog = []*needle{new(needle), n}
		return m
	}
	assert.Equal(t, "v", pathOf(func(n *needle) *needle { return n }))
	assert.Equal(t, "v[…].backlog[…]", pathOf(many))
	assert.Equal(t, "v[…][…]", pathOf(func(n *needle) [2][]*needle { return [2][]*needle{1: {n}} }))
	assert.Equal(t, "v[…]", pathOf(func(n *needle) map[*needle]bool { return map[*needle]bool{n: true} }))
	assert.Equal(t, "v.n", pathOf(func(n *needle) *outer { return &outer{inner: inner{n}} }), "a promoted field")
	assert.Equal(t, "v[…].n", pathOf(func(n *needle) chan inner { c := make(chan inner, 2); c <- inner{n}; return c }))
	assert.Equal(t, "v.n", pathOf(func(n *needle) *atomic.Pointer[inner] { p := new(atomic.Pointer[inner]); p.Store(&inner{n}); return p }))
	assert.Equal(t, "v[…].n", pathOf(func(n *needle) *sync.Map { m := new(sync.Map); m.Store(1, &inner{n}); return m }))
	assert.Equal(t, "v.next.value", pathOf(func(n *needle) *link {
		l := &link{value: n}
		for range 100 {
			l = &link{next: l}
		}
		return l
	}), "a linked list")
	assert.Equal(t, "v.data", pathOf(func(n *needle) (s struct{ data []byte }) {
		s.data = unsafe.Slice((*byte)(unsafe.Pointer(n)), 1)
		return s
	}), "a mapping")
	assert.Equal(t, "v.first", pathOf(func(n *needle) any {
		return &struct{ far, first any }{&inner{n}, n}
	}), "the shorter of two")
}

func TestASearchSaysWhatItCouldNotSee(t *testing.T) {
	plain := searchFor(func(*needle) []*needle { return []*needle{new(needle)} })
	assert.Equal(t, Holders{Paths: map[Node]string{}, Complete: true}, plain)

	hidden := searchFor(func(n *needle) func() int { list := []*needle{n}; return func() int { return len(list) } })
	assert.Equal(t, Holders{Paths: map[Node]string{}, Complete: true, Opaque: true}, hidden)
}
