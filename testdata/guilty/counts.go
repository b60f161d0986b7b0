// Package guilty has a leak for each way of choosing its line. A comment marks
// each line that must be a finding, with a part of its clues, and each candidate.
package guilty

import "sync/atomic"

type Buf struct {
	refs atomic.Int32
	data []byte
}

func New() *Buf {
	b := &Buf{data: make([]byte, 8)}
	b.refs.Store(1)
	return b
}

func (b *Buf) Retain() { b.refs.Add(1) }

func (b *Buf) Release() {
	if b.refs.Add(-1) == 0 {
		b.data = nil
	}
}

// A Version does something as it comes into use.
type Version struct {
	refs int
	live chan bool
}

func (v *Version) incref() {
	if v.refs++; v.refs == 1 {
		v.live <- true
	}
}

func (v *Version) release() {
	if v.refs--; v.refs == 0 {
		v.live <- false
	}
}

// A Table points back at its store, and a Batch owns its buffer.
type Table struct {
	refs  int
	store *Store
	data  []byte
}

func (t *Table) Ref() { t.refs++ }

func (t *Table) Unref() {
	if t.refs--; t.refs == 0 {
		t.data = nil
	}
}

type Batch struct {
	refs int
	buf  *Buf
}

func NewBatch(b *Buf) *Batch {
	b.Retain()
	return &Batch{refs: 1, buf: b}
}

func (b *Batch) Retain() { b.refs++ }

func (b *Batch) Release() {
	if b.refs--; b.refs == 0 {
		b.buf.Release()
	}
}
