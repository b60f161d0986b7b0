// Package byhand counts references without any library.
package byhand

import (
	"sync"
	"sync/atomic"
)

type block struct {
	refs       atomic.Int32
	data       []byte
	next, prev *block
}

var blocks = sync.Pool{New: func() any { return new(block) }}

func pooled() *block {
	b := blocks.Get().(*block)
	b.refs.Store(1)
	return b
}

func (b *block) retain() { b.refs.Add(1) }

func (b *block) release() {
	if b.refs.Add(-1) == 0 {
		blocks.Put(b)
	}
}

func fromPool() int {
	b := pooled()
	defer b.release()
	return len(b.data)
}

func fromPoolForgotten() int {
	b := pooled() // want `b, from pooled, is never released`
	return len(b.data)
}

// A page starts at zero, unless its maker says otherwise.
type page struct {
	refs int
	data []byte
}

func (p *page) ref() { p.refs++ }

func (p *page) unref() {
	if p.refs--; p.refs == 0 {
		p.data = nil
	}
}

func blank() *page  { return &page{} }
func loaded() *page { return &page{refs: 1} }

func blankOwesNothing() {
	p := blank()
	p.ref()
	p.unref()
}

func loadedIsOwned() {
	p := loaded() // want `p, from loaded, is never released|not released on every path`
	p.ref()
	p.unref()
}

type cache struct{ pages map[int]*page }

func (c *cache) find(n int) *page {
	p := c.pages[n]
	if p != nil {
		p.refs++
	}
	return p
}

func found(c *cache) {
	if p := c.find(1); p != nil {
		p.unref()
	}
}

func foundForgotten(c *cache) bool {
	p := c.find(1) // want `p, from c.find, is never released`
	return p != nil
}

// A place stands for the reference on its page.
type place struct{ page *page }

func (p place) ok() bool { return p.page != nil }
func (p place) ref()     { p.page.ref() }
func (p place) unref()   { p.page.unref() }

//refleak:owned
func current() place { return place{} }

func validOnly() {
	if p := current(); p.ok() {
		p.unref()
	}
}

func invalidOnly() {
	if p := current(); !p.ok() { // want `p, from current, is n`
		p.unref()
	}
}

type sysError struct{}

func open(fail bool) (*block, *sysError) {
	if fail {
		return nil, &sysError{}
	}
	return pooled(), nil
}

func pointerError() *sysError {
	b, err := open(true)
	if err != nil {
		return err
	}
	b.release()
	return nil
}

func releaseMany(b *block, n int) {
	for range n {
		b.release()
	}
}
