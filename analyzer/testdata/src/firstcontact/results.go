package firstcontact

import (
	"errors"
	"io"
	"sync"
)

// Some values are counted and some are not, so callers use drop.
type Value interface{ size() int }

type inline int

func (n inline) size() int { return int(n) }

func drop(v Value) {
	if r, ok := v.(interface{ release() }); ok {
		r.release()
	}
}

func one(size int) (Value, error) {
	switch {
	case size < 0:
		return nil, errors.New("negative size")
	case size < 4:
		return inline(size), nil
	}
	return newBuf(), nil
}

func all(sizes []int) (values []Value, _ error) {
	for _, size := range sizes {
		v, err := one(size)
		if err != nil {
			for _, done := range values {
				drop(done)
			}
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}

func allOrLeak(sizes []int) (values []Value, _ error) {
	for _, size := range sizes {
		v, err := one(size) // want `v, from one, is not released on every path`
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}

// fill returns what it has read even if it fails.
func fill(r io.Reader) (*Buf, error) {
	b := newBuf()
	if _, err := r.Read(b.Data); err != nil {
		return b, err
	}
	return b, nil
}

func measure(r io.Reader) (int, error) {
	b, err := fill(r)
	defer b.release()
	return b.size(), err
}

func sizeOrLeak(r io.Reader) (int, error) {
	b, err := fill(r) // want `b, from fill, is not released on every path`
	if err != nil {
		return 0, err
	}
	defer b.release()
	return b.size(), nil
}

// Link is implemented in other packages, so this one cannot tell who releases what.
type Link interface {
	read() *Buf
	write(b *Buf) error
}

func ping(l Link) {
	b := newBuf()
	if err := l.write(b); err != nil {
		b.release()
	}
}

func peek(l Link) int { return l.read().size() }

func consume(l Link, check func() error) error {
	b := l.read() // want `b, from l.read, is not released on every path, assuming that the paths which release it are right`
	if err := check(); err != nil {
		return err
	}
	b.release()
	return nil
}

// last returns a reference with io.EOF, and none with any other error.
func last(r io.Reader) (*Buf, error) {
	b := newBuf()
	_, err := r.Read(b.Data)
	if err == io.EOF {
		return b, err
	}
	b.release()
	return nil, errors.New("there is more")
}

func measureLast(r io.Reader) (int, error) {
	b, err := last(r)
	if err != nil && err != io.EOF {
		return 0, err
	}
	defer b.release()
	return b.size(), nil
}

func locked[R any](mu *sync.Mutex, f func() R) R {
	mu.Lock()
	defer mu.Unlock()
	return f()
}

func sizeLocked(mu *sync.Mutex) int {
	locked(mu, func() *Buf { return newBuf() }).release()
	return locked(mu, func() *Buf { return newBuf() }).size() // want `never released, assuming that the generic helper passes its func's result on`
}

type Journal struct{ active *Buf }

var journals []*Journal

// rotate takes one reference for the journal, which others can see, and one for its caller.
func (j *Journal) rotate() *Buf {
	journals = append(journals, j)
	b := newBuf()
	b.retain()
	j.active = b
	return b
}

func rotateTwice(j *Journal) {
	j.rotate().release()
	j.rotate() // want `the result of j.rotate is discarded`
}

func (j *Journal) close() { j.active.release() }
