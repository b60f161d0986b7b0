package sharedptr

import "github.com/refleak/refleak/internal/rt/counter"

// A payload is what an object's references share.
type payload[T any] struct {
	value   T
	destroy func(T)
}

// release runs destroy. It forgets the value first, so that stale handles and
// weak references do not keep it in memory.
func (p *payload[T]) release() {
	last := *p
	*p = payload[T]{}
	if last.destroy != nil {
		last.destroy(last.value)
	}
}

const (
	errNil       counter.Fault = "refleak: Value of a nil Ptr"
	errDestroyed counter.Fault = "refleak: Value of a destroyed object"
)

// Reset puts the reference and sets p to nil, so that a second Reset does
// nothing. It is for fields.
func (p *Ptr[T]) Reset() {
	old := *p
	*p = Ptr[T]{}
	old.Put()
}

// IsNil reports whether p is the zero Ptr.
func (p Ptr[T]) IsNil() bool { return p.box() == nil }

// Same reports whether p and q refer to the same object, or are both nil. It
// stands in for ==, whose answer would differ between the builds.
func (p Ptr[T]) Same(q Ptr[T]) bool { return p.box() == q.box() }

// Count returns the number of references to the object: zero if p is nil or
// the object has been destroyed. Other goroutines may change it at any time.
func (p Ptr[T]) Count() int {
	b := p.box()
	if b == nil {
		return 0
	}
	return b.Count.Load()
}

// Value returns the shared value, which is good until p is put. It panics if p
// is nil or the object has been destroyed.
func (p Ptr[T]) Value() T {
	b := p.use("Value")
	if b == nil {
		panic(errNil)
	}
	if b.Count.Load() <= 0 {
		panic(errDestroyed)
	}
	return b.value
}

// Weak returns a reference that does not keep the object from being destroyed.
func (p Ptr[T]) Weak() Weak[T] { return Weak[T]{p.box()} }

// A Weak refers to an object without owning it, and needs no Put. Two are
// equal if they refer to the same object. The zero Weak refers to none.
type Weak[T any] struct {
	b *box[T] `refleak:"-"`
}

// Get returns a new reference, which needs its own Put. It returns false once
// the object has been destroyed, and for the zero Weak.
func (w Weak[T]) Get() (Ptr[T], bool) {
	if w.b == nil || !w.b.Count.TryAdd(1) {
		return Ptr[T]{}, false
	}
	return w.b.adopt(), true
}
