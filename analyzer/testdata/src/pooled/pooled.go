// Package pooled has each correct use of a pool beside a broken twin.
package pooled

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"unsafe"

	"github.com/refleak/refleak/analyzer/testdata/src/pooled/wrappers"
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func putBuffer(b *bytes.Buffer) {
	if b.Cap() > 1<<16 {
		return
	}
	b.Reset()
	buffers.Put(b)
}

func missingPut() { buffers.Get().(*bytes.Buffer).WriteString("legal") }

func deferBesidePut(w io.Writer) error {
	b := buffers.Get().(*bytes.Buffer)
	defer putBuffer(b) // want `b is put back in its pool twice`
	if _, err := w.Write(b.Bytes()); err != nil {
		putBuffer(b)
		return err
	}
	return nil
}

func putOnEachPath(w io.Writer) error {
	b := buffers.Get().(*bytes.Buffer)
	if _, err := w.Write(b.Bytes()); err != nil {
		putBuffer(b)
		return err
	}
	putBuffer(b)
	return nil
}

func flush(w io.Writer, b *bytes.Buffer) {
	w.Write(b.Bytes())
	buffers.Put(b)
}

func helperHasPut(w io.Writer) {
	b := buffers.Get().(*bytes.Buffer)
	flush(w, b)
	buffers.Put(b) // want `b is put back in its pool twice`
}

func sameCondition(early bool) {
	b := buffers.Get().(*bytes.Buffer)
	if early {
		buffers.Put(b)
	}
	if !early {
		buffers.Put(b)
	}
}

func conditionsThatMayExclude(n, m int) {
	b := buffers.Get().(*bytes.Buffer)
	if n > 0 {
		buffers.Put(b)
	}
	if m > 0 {
		buffers.Put(b)
	}
}

func forgottenReturn(err error) {
	b := buffers.Get().(*bytes.Buffer)
	if err != nil {
		buffers.Put(b)
	}
	buffers.Put(b) // want `b is put back in its pool twice`
}

func onlyOnFailure(w io.Writer) (_ *bytes.Buffer, err error) {
	b := buffers.Get().(*bytes.Buffer)
	defer func() {
		if err != nil {
			buffers.Put(b)
		}
	}()
	if _, err = w.Write(nil); err != nil {
		return nil, err
	}
	return b, nil
}

func flagged(w io.Writer) {
	b, done := buffers.Get().(*bytes.Buffer), false
	defer func() {
		if !done {
			buffers.Put(b)
		}
	}()
	if _, err := w.Write(nil); err == nil {
		buffers.Put(b)
		done = true
	}
}

func eachRound(names []string) {
	for _, name := range names {
		b := buffers.Get().(*bytes.Buffer)
		b.WriteString(name)
		buffers.Put(b)
	}
}

func oneForAllRounds(names []string) {
	b := buffers.Get().(*bytes.Buffer)
	for range names {
		buffers.Put(b) // want `b is put back in its pool twice`
	}
}

func useAfterPut() int {
	b := buffers.Get().(*bytes.Buffer)
	buffers.Put(b)
	return b.Len() // want `b is used after it was put back in its pool`
}

func viewAfterPut(w io.Writer) {
	b := buffers.Get().(*bytes.Buffer)
	data := b.Bytes()[1:]
	buffers.Put(b)
	w.Write(data) // want `data is used after what it points into was put back`
}

func returnsCopy() ([]byte, string) {
	b := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(b)
	return append([]byte(nil), b.Bytes()...), string(b.Bytes())
}

func returnsBytes() ([]byte, error) {
	b := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(b)
	if b.Len() == 0 {
		return nil, errors.New("empty")
	}
	return bytes.TrimSpace(b.Bytes()), nil // want `is returned, but what it points into has been put back`
}

func returnsString() string {
	b := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(b)
	data := b.Bytes()
	return unsafe.String(&data[0], len(data)) // want `is returned, but what it points into`
}

type reply struct{ body []byte }

func returnsHolder() *reply {
	b := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(b)
	return &reply{body: b.Bytes()} // want `is returned, but what it points into`
}

func (r *reply) stores() {
	b := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(b)
	r.body = b.Bytes() // want `b.Bytes\(\) is stored in r.body, but its memory is put back`
}

func (r *reply) lendsToItself() {
	b := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(b)
	r.body = b.Bytes()
	r.stores()
	r.body = nil
}

func sends(out chan<- []byte) {
	b := buffers.Get().(*bytes.Buffer)
	out <- b.Bytes() // want `is sent, but its memory is put back`
	buffers.Put(b)
}

func startsGoroutine(w io.Writer) {
	b := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(b)
	go func() { w.Write(b.Bytes()) }() // want `b is given to a goroutine, but its memory is put back`
}

func waitsForGoroutine(w io.Writer) {
	b, done := buffers.Get().(*bytes.Buffer), make(chan bool)
	defer buffers.Put(b)
	go func() { w.Write(b.Bytes()); close(done) }()
	<-done
}

func returnsOwnField() []byte {
	m := wrappers.Acquire()
	defer wrappers.Release(m)
	return m.Body // want `m.Body is returned, but what it points into`
}

func returnsCallersInput() []byte {
	m := wrappers.Acquire()
	defer wrappers.Release(m)
	return m.Input
}

func detaches() []byte {
	m := wrappers.Acquire()
	body := m.Body
	m.Body = nil
	wrappers.Release(m)
	return body
}

func lentByMethod() []byte {
	m := wrappers.Acquire()
	defer wrappers.Release(m)
	return m.Bytes() // want `is returned, but what it points into`
}

func generic(pool *wrappers.Of[[]byte]) []byte {
	header := pool.Get()
	defer pool.Put(header)
	return (*header)[:4] // want `is returned, but what it points into`
}

func twoHeaders(b []byte) {
	wrappers.PutBytes(b)
	wrappers.PutBytes(b[:0]) // want `b is put back in its pool twice`
}

func behindInterface(pool wrappers.BytePool, queue wrappers.Queue) {
	b := pool.Get()
	queue.Put(b)
	queue.Put(b)
	pool.Put(b)
	pool.Put(b) // want `b is put back in its pool twice`
}

type writer struct {
	buf    *bytes.Buffer
	closed bool
}

func (w *writer) drop() { buffers.Put(w.buf) }

func (w *writer) clear() {
	buffers.Put(w.buf)
	w.buf = nil
}

var writers sync.Pool

func (w *writer) release() {
	if !w.closed {
		w.closed = true
		writers.Put(w)
	}
}

func fields(a, b, c *writer) {
	a.drop()
	a.drop() // want `a.buf is put back in its pool twice`
	b.clear()
	b.clear()
	c.release()
	c.release()
}

func detachesOnTheWayOut() []byte {
	m := wrappers.Acquire()
	defer func() {
		m.Body = make([]byte, 0, 64)
		wrappers.Release(m)
	}()
	return m.Body
}

func spareHeaders() byte {
	b := wrappers.Take()
	wrappers.Recycle(b)
	return b[0] // want `b is used after it was put back in its pool`
}

type carrier struct{ slice []byte }

func recycle(b []byte) { buffers.Put(&carrier{b}) }

func parse(input []byte) { buffers.Put(&carrier{input}) }

func carriers(b []byte) {
	parse(b)
	recycle(b)
	recycle(b) // want `b is put back in its pool twice`
}
