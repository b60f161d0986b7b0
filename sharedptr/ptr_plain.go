//go:build !refleak

package sharedptr

import "github.com/refleak/refleak/internal/rt/counter"

// A Ptr is one reference to a shared value. The zero Ptr is nil. Any number of
// goroutines may call Get and Value on a Ptr, until one of them puts it.
type Ptr[T any] struct {
	_ [0]func() // forbids ==
	b *box[T]
}

type box[T any] struct {
	Count counter.Word
	payload[T]
}

// New returns the first reference to value. The last Put calls destroy, once,
// before it returns; destroy may be nil.
//
// Reports give the size of a slice or a string. Any other value may offer its
// size in bytes with a method RefleakSize() int, which New calls under the tag.
func New[T any](value T, destroy func(T)) Ptr[T] {
	b := &box[T]{payload: payload[T]{value, destroy}}
	b.Count.Start()
	return Ptr[T]{b: b}
}

// Get returns a new reference, which needs its own Put. Nil gives nil.
func (p Ptr[T]) Get() Ptr[T] {
	if p.b != nil {
		p.b.Count.Inc()
	}
	return p
}

// Put gives up this reference; no copy of p may be used afterwards. The last
// Put destroys the value. Put does nothing on nil.
func (p Ptr[T]) Put() {
	if p.b != nil && p.b.Count.Dec() {
		p.b.release()
	}
}

// Keep says that this reference is meant to last as long as the process, so
// that neither it nor what the value owns is reported. It may still be put.
func (p Ptr[T]) Keep() {}

func (p Ptr[T]) box() *box[T]       { return p.b }
func (p Ptr[T]) use(string) *box[T] { return p.b }
func (b *box[T]) adopt() Ptr[T]     { return Ptr[T]{b: b} }

// keeper is a Slot's memory of Keep, which matters only under the tag.
type keeper struct{}

func (*keeper) keep()                         {}
func (*Slot[T]) exchange(_, in Ptr[T]) Ptr[T] { return in }
