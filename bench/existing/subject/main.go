// Subject has counts of its own, and is run under refleak run. With no argument it times
// them. With a number, it makes that many objects, and still has them when it exits.
package main

import (
	"log"
	"os"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/refleak/refleak/bench/internal/timing"
)

type buffer struct {
	refs atomic.Int32
	data []byte
}

func newBuffer() *buffer {
	b := new(buffer)
	b.refs.Store(1)
	return b
}

func (b *buffer) Retain() { b.refs.Add(1) }

func (b *buffer) Release() {
	if b.refs.Add(-1) == 0 {
		b.data = nil
	}
}

func share(b *buffer) timing.Loop {
	return func(n int) {
		for range n {
			b.Retain()
			b.Release()
		}
	}
}

func wholeLives(n int) {
	pool := sync.Pool{New: func() any { return new(buffer) }}
	for range n {
		b := pool.Get().(*buffer)
		b.refs.Store(1)
		b.Release()
		pool.Put(b)
	}
}

func getPut(n int) {
	pool := sync.Pool{New: func() any { return new([64]byte) }}
	for range n {
		pool.Put(pool.Get())
	}
}

var kept []*buffer

func main() {
	if len(os.Args) > 1 {
		n, err := strconv.Atoi(os.Args[1])
		if err != nil {
			log.Fatal(err)
		}
		kept = make([]*buffer, n)
		for i := range kept {
			kept[i] = newBuffer()
		}
		return
	}
	b := newBuffer()
	defer b.Release()
	one, two := timing.TenDeep(timing.AddRemove), timing.Deep(10, 2, timing.AddRemove)
	timing.Versus(timing.TenDeep(share(b)), timing.PprofPeer, one, ">= 8x")("own count: retain+release")
	timing.Versus(timing.Deep(10, 2, share(b)), timing.PprofPeer, two, ">= 8x")("own count: retain+release, two goroutines on one object")
	timing.Versus(timing.TenDeep(getPut), timing.PprofPeer, one, ">= 8x")("sync.Pool: Get+Put")
	timing.Versus(timing.Deep(10, 2, getPut), timing.PprofPeer, two, ">= 8x")("sync.Pool: Get+Put, two goroutines")
	timing.Versus(timing.TenDeep(wholeLives), timing.PprofPeer, one, "")("own count: a pooled object's whole life")
}
