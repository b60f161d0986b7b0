package main

import (
	"sync/atomic"
	"testing"

	"github.com/refleak/refleak/bench/internal/table"
	"github.com/refleak/refleak/refcnt"
	"github.com/refleak/refleak/sharedptr"
)

// padded keeps each goroutine's object on a cache line of its own.
type padded struct {
	refs  refcnt.Count
	plain atomic.Int64
	_     [112]byte
}

var escaped atomic.Pointer[padded]

func newPadded() *padded {
	p := new(padded)
	escaped.Store(p)
	return p
}

func getPut(n int) {
	p := sharedptr.New([128]byte{}, nil)
	defer p.Put()
	for range n {
		p.Get().Put()
	}
}

func incDec(n int) {
	o := newPadded()
	o.refs.Init(o)
	for range n {
		o.refs.Inc()
		o.refs.Dec()
	}
	o.refs.Dec()
}

func allocations(target string) func(string) {
	return func(name string) {
		p := sharedptr.New(0, nil)
		defer p.Put()
		table.Row{Case: name, Unit: "allocs", Ours: testing.AllocsPerRun(10_000, func() { p.Get().Put() }), Target: target}.Print()
	}
}
