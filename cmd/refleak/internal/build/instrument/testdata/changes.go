package p

import (
	"sync"
	"sync/atomic"
)

type Plain struct {
	refs int
	data []byte
}

func (p *Plain) Retain() { p.refs++ }

func (p *Plain) Release() {
	if p.refs -= 1; p.refs == 0 {
		p.data = nil
		p.refs = 0xdead
	}
}

func statements(p *Plain, all []*Plain, n int, next func() *Plain, c chan int) {
	p.refs += n
	p.refs = p.refs + 256
	p.refs =
		1
	p.refs |= 1 << 12
	next().refs++
	p.refs, p.data = 1, nil
	all[n].refs, n = 1, n+1
	if p.refs, n = 2, 0; n > 0 {
		p.refs = <-c
	}
	select {
	case p.refs = <-c:
	default:
	}
}

type Atomic struct {
	refs atomic.Int32
	data []byte
}

func (a *Atomic) Retain() { a.refs.Add(1) }

func (a *Atomic) Release() {
	if a.refs.Add(-1) == 0 {
		a.data = nil
	}
}

func methods(a *Atomic, n int32) {
	a.refs.Store(1)
	a.refs.
		Swap(n)
	a.refs.CompareAndSwap(n, n+1)
	a.refs.CompareAndSwap(0, -1)
	a.refs.Or(1 << 30)
	(*atomic.Int32).Add(&a.refs, 1)
	a.refs = atomic.Int32{}
	defer a.refs.Add(-1)
}

type Function struct {
	refs uint64
	data []byte
}

func (f *Function) Retain() { atomic.AddUint64(&f.refs, 1) }

func (f *Function) Release() {
	if atomic.LoadUint64(&f.refs) == 1 || atomic.AddUint64(
		&f.refs,
		^uint64(0),
	) == 0 {
		f.data = nil
	}
}

type Group struct{ refs sync.WaitGroup }

func (g *Group) Ref()   { g.refs.Add(1) }
func (g *Group) Unref() { g.refs.Done() }
func (g *Group) Close() { g.refs.Wait() }
