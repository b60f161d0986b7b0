package guilty

import (
	"iter"
	"sync/atomic"
	"testing"
)

// A Cache has one reference to each entry, and gives out others.
type Cache[V any] struct{ entries map[int]*entry[V] }

type entry[V any] struct {
	refs  int
	value V
}

func (e *entry[V]) ref() { e.refs++ }

func (e *entry[V]) unref() {
	if e.refs--; e.refs == 0 {
		e.value = *new(V)
	}
}

type Handle interface{ Release() }

type handle[V any] struct{ entry *entry[V] }

func (h *handle[V]) Release() { h.entry.unref() }

func NewCache() *Cache[string] { return &Cache[string]{map[int]*entry[string]{}} }

func (c *Cache[V]) Insert(key int) *entry[V] {
	e := &entry[V]{refs: 1}
	e.ref()
	c.entries[key] = e
	return e
}

func (c *Cache[V]) Release(e *entry[V]) { e.unref() }

func (c *Cache[V]) Get(key int) (Handle, bool) {
	e, ok := c.entries[key]
	if !ok {
		return nil, false
	}
	e.ref()
	return &handle[V]{e}, true
}

func (c *Cache[V]) All() iter.Seq[Handle] {
	return func(yield func(Handle) bool) {
		for key := range c.entries {
			if h, ok := c.Get(key); ok && !yield(h) {
				return
			}
		}
	}
}

func (c *Cache[V]) Close() {
	for _, e := range c.entries {
		e.unref()
	}
}

func TestHandles(*testing.T) {
	c := NewCache()
	defer c.Close()
	c.Release(c.Insert(1))
	c.Insert(2)      // guilty: neither
	h, _ := c.Get(1) // guilty: neither
	_ = h
	h, _ = c.Get(1)
	h.Release()
}

func TestYielded(*testing.T) {
	c := NewCache()
	defer c.Close()
	c.Release(c.Insert(1))
	for h := range c.All() {
		h.Release()
	}
	for h := range c.All() { // guilty: neither
		_ = h
	}
}

func (b *Buf) Share() *Buf {
	b.Retain()
	return b
}

func TestTwoNamesOfOneObject(*testing.T) {
	a := New()
	b := a.Share() // guilty:
	_ = b
	a.Release()

	c := New() // guilty:
	d := c.Share()
	d.Release()
}

func offer(b *Buf, queues ...chan *Buf) (sent int) {
	for _, q := range queues {
		b.Retain() // guilty: can return without releasing it
		select {
		case q <- b:
			sent++
		default:
		}
	}
	b.Release()
	return sent
}

func TestQueueIsFull(*testing.T) {
	free := make(chan *Buf, 1)
	offer(New(), free, nil)
	(<-free).Release()
}

// A View is a part of another, or else its own root.
type View struct {
	refs int
	root *View
}

func NewView() *View {
	v := &View{refs: 1}
	v.root = v
	return v
}

func (v *View) Retain() { v.refs++ }

func (v *View) Slice() *View {
	v.root.Retain()
	return &View{refs: 1, root: v.root}
}

func (v *View) Release() {
	if v.refs--; v.refs == 0 && v.root != v {
		v.root.Release()
	}
}

func TestOwnRoot(*testing.T) {
	v := NewView() // guilty: neither
	v.Slice().Release()
}

// A Remote has its count behind a pointer.
type Remote struct {
	refs *atomic.Int32
	buf  *Buf
}

func NewRemote() *Remote {
	r := &Remote{refs: new(atomic.Int32), buf: New()}
	r.refs.Store(1)
	return r
}

func (r *Remote) Retain() { r.refs.Add(1) }

func (r *Remote) Release() {
	if r.refs.Add(-1) == 0 {
		r.buf.Release()
	}
}

func TestChildOfACountBehindAPointer(*testing.T) {
	NewRemote() // guilty: neither
}

func TestPointerBackAtTheOwner(*testing.T) {
	j := &Journal{New()}
	defer j.Close()
	j.Page().Close()
}

func TestReplacedWithoutARelease(*testing.T) {
	j := new(Journal)
	defer j.Close()
	j.Rotate()
	j.Rotate()
}

// An arena's counts are in its slots, and a ticket knows its slot only by number.
type arena struct{ slots [4]slot }

type slot struct {
	refs int
	data []byte
}

type ticket struct {
	arena *arena
	index int
}

func (a *arena) take(index int) *ticket {
	a.slots[index].refs = 1
	return &ticket{a, index}
}

func (t *ticket) Retain() { t.arena.slots[t.index].refs++ }

func (t *ticket) Release() {
	s := &t.arena.slots[t.index]
	if s.refs--; s.refs == 0 {
		s.data = nil
	}
}

func TestAHandleByIndex(*testing.T) {
	a := new(arena)
	a.take(0).Release()
	a.take(1) // guilty: TestAHandleByIndex neither releases it
}
