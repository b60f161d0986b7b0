// Package pools has the ways in which projects wrap a sync.Pool.
package pools

import (
	"math/bits"
	"sync"
)

type Message struct{ Body []byte }

var Messages = sync.Pool{New: func() any { return new(Message) }}

func AcquireMessage() *Message { return Messages.Get().(*Message) }

func ReleaseMessage(m *Message) {
	m.Body = m.Body[:0]
	Messages.Put(m)
}

type Of[T any] struct{ pool sync.Pool }

func (p *Of[T]) Get() *T {
	if v := p.pool.Get(); v != nil {
		return v.(*T)
	}
	return new(T)
}

func (p *Of[T]) Put(v *T) { p.pool.Put(v) }

var classes [16]sync.Pool

func Bytes(n int) []byte {
	class := bits.Len(uint(n - 1))
	if b, ok := classes[class].Get().(*[]byte); ok {
		return (*b)[:n]
	}
	return make([]byte, n, 1<<class)
}

// PutBytes makes a new header each time.
func PutBytes(b []byte) { classes[bits.Len(uint(cap(b)-1))].Put(&b) }

type Any interface {
	Get() any
	Put(any)
}

type Embedding struct{ sync.Pool }

type carrier struct{ slice []byte }

var carriers sync.Pool

func Take() []byte {
	if c, ok := carriers.Get().(*carrier); ok {
		return c.slice
	}
	return make([]byte, 8)
}

func Recycle(b []byte) { carriers.Put(&carrier{b}) }

type reader struct{ input []byte }

var readers sync.Pool

// Parse leaves readers in the pool that all point to its input.
func Parse(input []byte) { readers.Put(&reader{input}) }
