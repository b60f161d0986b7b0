//go:build refleak

package sharedptr

import (
	"unsafe"

	"github.com/refleak/refleak/internal/rt/live"
	_ "github.com/refleak/refleak/tracker" // the tag alone starts the periodic check
)

// A Ptr is one reference to a shared value. The zero Ptr is nil. Any number of
// goroutines may call Get and Value on a Ptr, until one of them puts it.
type Ptr[T any] struct {
	_   [0]func(T) // forbids == and conversions
	ref *live.Ref
}

// The Object comes first, so that a pointer to it is a pointer to the box.
type box[T any] struct {
	live.Object
	payload[T]
}

// New returns the first reference to value. The last Put calls destroy, once,
// before it returns; destroy may be nil.
//
// Reports give the size of a slice or a string. Any other value may offer its
// size in bytes with a method RefleakSize() int, which New calls under the tag.
func New[T any](value T, destroy func(T)) Ptr[T] {
	b := &box[T]{payload: payload[T]{value, destroy}}
	return Ptr[T]{ref: live.New(&b.Object, &b.payload, live.SizeOf(&b.value))}
}

// Get returns a new reference, which needs its own Put. Nil gives nil.
func (p Ptr[T]) Get() Ptr[T] {
	return Ptr[T]{ref: p.ref.Get()}
}

// Put gives up this reference; no copy of p may be used afterwards. The last
// Put destroys the value. Put does nothing on nil.
//
//go:noinline
func (p Ptr[T]) Put() {
	// Inlined, "defer p.Put()" would lose the line of its statement.
	if last := p.ref.Put(); last != nil {
		(*box[T])(unsafe.Pointer(last)).release()
	}
}

// Keep says that this reference is meant to last as long as the process, so
// that neither it nor what the value owns is reported. It may still be put.
func (p Ptr[T]) Keep() {
	if p.ref != nil && p.ref.Use("Keep") {
		p.ref.Keep()
	}
}

func (p Ptr[T]) box() *box[T] {
	if p.ref == nil {
		return nil
	}
	return (*box[T])(unsafe.Pointer(p.ref.Object()))
}

func (p Ptr[T]) use(method string) *box[T] {
	if p.ref != nil {
		p.ref.Use(method)
	}
	return p.box()
}

func (b *box[T]) adopt() Ptr[T] { return Ptr[T]{ref: b.Adopt()} }

// keeper is a Slot's memory of Keep.
type keeper struct{ kept bool }

func (k *keeper) keep() { k.kept = true }

// exchange returns what a Slot is to hold for in. If the Slot is kept, so is
// that, and out becomes an ordinary reference again.
func (s *Slot[T]) exchange(out, in Ptr[T]) Ptr[T] {
	if s.keeper.kept && out.ref != nil {
		out.ref.SetKept(false)
	}
	if s.keeper.kept && in.ref != nil {
		in.ref = in.ref.Keep()
	}
	return in
}
