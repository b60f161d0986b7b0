// Package owners passes references through queues, callbacks and fields, where no one
// function shows who owns them.
package owners

import "sync/atomic"

type buffer struct {
	refs atomic.Int32
	data []byte
}

func newBuffer() *buffer {
	b := new(buffer)
	b.refs.Store(1)
	return b
}

func (b *buffer) ref() { b.refs.Add(1) }

func (b *buffer) free() {
	if b.refs.Add(-1) == 0 {
		b.data = nil
	}
}

func (b *buffer) size() int { return len(b.data) }
