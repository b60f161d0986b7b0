// Package handwritten has a reference count in each of the forms that people
// write. In its tests, a comment marks each line that refleak test must name.
package handwritten

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Typed counts in an atomic.Int32.
type Typed struct {
	refs  atomic.Int32
	child *Field
}

func NewTyped(child *Field) *Typed {
	t := &Typed{child: child}
	t.refs.Store(1)
	child.Ref()
	return t
}

func (t *Typed) Retain() { t.refs.Add(1) }

func (t *Typed) TryRetain() bool {
	for {
		n := t.refs.Load()
		if n == 0 || t.refs.CompareAndSwap(n, n+1) {
			return n != 0
		}
	}
}

func (t *Typed) Release() {
	if t.refs.Add(-1) == 0 {
		t.child.Unref()
	}
}

// Field counts with the functions of sync/atomic.
type Field struct {
	refs int64
	data []byte
}

func NewField() *Field { return &Field{refs: 1, data: make([]byte, 8)} }

func (f *Field) Ref() { atomic.AddInt64(&f.refs, 1) }

func (f *Field) Unref() {
	if atomic.AddInt64(
		&f.refs,
		-1,
	) == 0 {
		f.data = nil
	}
}

// Line is below the call that spans several lines.
func Line() int {
	_, _, line, _ := runtime.Caller(0)
	return line
}

// Locked counts in an int under a mutex.
type Locked[T any] struct {
	mu    sync.Mutex
	refs  int
	value *T
}

func NewLocked[T any](value *T) *Locked[T] {
	l := new(Locked[T])
	l.value = value
	l.refs = 1
	return l
}

func (l *Locked[T]) Acquire() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refs++
}

func (l *Locked[T]) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.refs -= 1; l.refs == 0 {
		l.value = nil
	}
}

// Pooled goes back to its pool with the count already set for the next user.
type Pooled struct {
	refs uint32
	data []byte
}

var pool = sync.Pool{New: func() any { return &Pooled{refs: 1} }}

func GetPooled() *Pooled { return pool.Get().(*Pooled) }

func (p *Pooled) Ref() { atomic.AddUint32(&p.refs, 1) }

func (p *Pooled) Unref() {
	if atomic.AddUint32(&p.refs, ^uint32(0)) == 0 {
		atomic.StoreUint32(&p.refs, 1)
		pool.Put(p)
	}
}

// base is built on its own, and then copied into the value that embeds it.
type base struct {
	refs int
	open bool
}

func newBase() base {
	b := base{open: true}
	b.Retain()
	return b
}

func (b *base) Retain() { b.refs++ }

func (b *base) Release() {
	if b.refs--; b.refs == 0 {
		b.open = false
	}
}

type Moved struct{ base }

func NewMoved() *Moved { return &Moved{newBase()} }

// Shifted counts the references after the first.
type Shifted struct {
	extraRefs atomic.Int64
	data      []byte
}

func NewShifted() *Shifted { return &Shifted{} }

func (s *Shifted) Ref() { s.extraRefs.Add(1) }

func (s *Shifted) Unref() {
	if s.extraRefs.Add(-1) == -1 {
		s.data = nil
	}
}

// refCount is a count with a type of its own.
type refCount int32

func (c *refCount) init()         { *c = 1 }
func (c *refCount) acquire()      { atomic.AddInt32((*int32)(c), 1) }
func (c *refCount) release() bool { return atomic.AddInt32((*int32)(c), -1) == 0 }

type Named struct {
	refs  refCount
	child *Field
}

func NewNamed() *Named {
	n := &Named{child: NewField()}
	n.refs.init()
	return n
}

func (n *Named) Ref() { n.refs.acquire() }

func (n *Named) Unref() {
	if n.refs.release() {
		n.child.Unref()
	}
}

// Hidden sometimes has its count changed through a pointer.
type Hidden struct {
	refs int
	data []byte
}

func NewHidden() *Hidden { return &Hidden{refs: 1} }

func (h *Hidden) Ref() { h.refs++ }

func (h *Hidden) Unref() {
	if h.refs--; h.refs == 0 {
		h.data = nil
	}
}

// Snapshot copies the count along with the rest, but makes no new object.
func Snapshot(all map[string]*Hidden, key string) Hidden {
	h := all[key]
	copied := *h
	return copied
}

func (h *Hidden) Discard() { zero(&h.refs) }

func zero(n *int) { *n = 0 }
