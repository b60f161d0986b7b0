// Package wrappers hides its pools from its importers.
package wrappers

import "sync"

type Message struct{ Body, Input []byte }

func (m *Message) Bytes() []byte { return m.Body }

var messages = sync.Pool{New: func() any { return new(Message) }}

func Acquire() *Message { return messages.Get().(*Message) }

func Release(m *Message) {
	if m == nil {
		return
	}
	m.Body, m.Input = m.Body[:0], nil
	messages.Put(m)
}

type Of[T any] struct{ pool sync.Pool }

func (p *Of[T]) Get() *T  { return p.pool.Get().(*T) }
func (p *Of[T]) Put(v *T) { p.pool.Put(v) }

var classes [4]sync.Pool

func PutBytes(b []byte) {
	if class := cap(b) >> 10; class < len(classes) {
		classes[class].Put(&b)
	}
}

type (
	BytePool interface {
		Get() []byte
		Put([]byte)
	}
	Queue interface {
		Get() []byte
		Put([]byte)
	}
)

var arrays, headers sync.Pool

func Take() []byte {
	header := arrays.Get().(*[]byte)
	b := *header
	*header = nil
	headers.Put(header)
	return b
}

func Recycle(b []byte) {
	header := headers.Get().(*[]byte)
	*header = b
	arrays.Put(header)
}
