package firstcontact

import (
	"container/list"
	"sync"
	"sync/atomic"
)

type Shard struct {
	state struct {
		sync.Mutex
		live  *Buf
		spent *Buf
	}
}

func (s *Shard) rotate() {
	s.state.live.release()
	s.state.live = newBuf()
	s.state.spent.release()
	s.state.spent = newBuf()
}

func (s *Shard) close() { s.state.spent.release() } // want `close does not release field state.live`

type Swapper struct{ current atomic.Pointer[Buf] }

func (s *Swapper) advance() { s.current.Swap(newBuf()).release() }
func (s *Swapper) close()   { s.current.Load().release() }

func (s *Swapper) overrun() {
	s.current.Swap(newBuf()) // want `the reference that field current holds is dropped here`
}

// Each of two release methods may be the last.
type Reading struct {
	refs int
	buf  *Buf
}

func newReading() *Reading { return &Reading{refs: 1, buf: newBuf()} }
func (r *Reading) ref()    { r.refs++ }

func (r *Reading) unref() {
	if r.refs--; r.refs == 0 {
		r.buf.release()
	}
}

func (r *Reading) unrefLocked() { // want `unrefLocked does not release field buf`
	if r.refs--; r.refs == 0 {
		spare = nil
	}
}

type Forwarder struct{ buf *Buf }

func (f *Forwarder) incRef() { f.buf.retain() }
func (f *Forwarder) decRef() {} // want `decRef does not release field buf`

type Backlog struct{ bufs []*Buf }

func (b *Backlog) add() { b.bufs = append(b.bufs, newBuf()) }

func (b *Backlog) close() {
	for _, buf := range b.bufs {
		buf.release()
	}
	b.bufs = b.bufs[:0]
}

func (b *Backlog) Forget() { // want Forget:""
	b.bufs = b.bufs[:0] // want `the reference that field bufs holds is dropped here`
}

type Entries struct {
	mu   sync.Mutex
	byID map[int]*Buf
	lru  list.List
}

func (e *Entries) evict(id int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if b := e.byID[id]; b != nil {
		delete(e.byID, id)
		b.release()
	}
}

func (e *Entries) get(id int) *Buf {
	e.mu.Lock()
	b := e.byID[id]
	b.retain()
	e.mu.Unlock()
	return b
}

func (e *Entries) getTooLate(id int) *Buf {
	e.mu.Lock()
	b := e.byID[id]
	e.mu.Unlock()
	b.retain() // want `b is read from field byID under a lock, and used after the unlock`
	return b
}

func (e *Entries) oldestSize(skip bool) int {
	b := e.lru.Back().Value.(*Buf)
	b.retain() // want `not released on every path`
	if skip {
		return 0
	}
	defer b.release()
	return b.size()
}

type Dict struct{ words *Buf }

func (d *Dict) Words() *Buf { return d.words } // want Words:"result 1 is"
func (d *Dict) release()    { d.words.release() }

func (d *Dict) Set(words *Buf) { // want Set:""
	words.retain()
	d.words.release()
	d.words = words
}

func (d *Dict) SetTooLate(words *Buf) { // want SetTooLate:""
	d.words.release() // want `field words is released before its replacement is acquired`
	words.retain()
	d.words = words
}

func (d *Dict) setTwice(words *Buf) {
	words.retain() // want `the reference that words.retain takes is never released, assuming`
	words.retain()
	d.words.release()
	d.words = words
}

func (d *Dict) getSize() int {
	d.words.retain() // want `the reference that d.words.retain takes is never released, assuming`
	return d.words.size()
}

func countWords(d *Dict) int {
	words := d.Words()
	words.retain()
	defer words.release()
	return words.size()
}

func spendWords(d *Dict) int {
	words := d.Words()
	defer words.release() // want `words is only borrowed, so it must not be released here`
	return words.size()
}
