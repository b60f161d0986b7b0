// A count of your own is not released
package countleak

import (
	"errors"
	"sync"
	"sync/atomic"
)

type Frame struct {
	refs atomic.Int32
	data []byte
}

var frames = sync.Pool{New: func() any { return new(Frame) }}

func NewFrame(data string) *Frame {
	f := frames.Get().(*Frame)
	f.refs.Store(1)
	f.data = append(f.data[:0], data...)
	return f
}

func (f *Frame) Retain() { f.refs.Add(1) }

func (f *Frame) Release() {
	if f.refs.Add(-1) == 0 {
		frames.Put(f)
	}
}

func send(data string) error {
	f := NewFrame(data)
	if len(f.data) == 0 {
		// fixed: f.Release()
		return errors.New("empty frame")
	}
	f.Release()
	return nil
}

func Run() {
	send("hello")
	send("")
}
