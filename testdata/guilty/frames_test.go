package guilty

import (
	"errors"
	"sync"
	"testing"
)

func second() (n int, b *Buf) {
	b = New()
	return
}

func collect() ([]*Buf, error) {
	var all []*Buf
	_, b := second()
	return append(all, b), nil
}

func retainAll(all []*Buf) {
	for _, b := range all {
		b.Retain()
	}
}

func fill(out *[]*Buf) { *out = append(*out, New()) }

func TestHandedOn(*testing.T) {
	all, _ := collect() // guilty: neither
	_ = all
	var filled []*Buf
	fill(&filled) // guilty: neither
}

func TestRetainedForTheCaller(*testing.T) {
	b := New()
	defer b.Release()
	func() {
		retainAll([]*Buf{b}) // guilty:
	}()
}

var mu sync.Mutex

// The first if after the call is no check of its error.
func open(size int) (*Buf, error) {
	mu.Lock()
	defer mu.Unlock()
	b := New() // guilty: can return without releasing it, at frames_test.go:51
	if size < 0 {
		return nil, errors.New("too small")
	}
	return b, nil
}

func TestDroppedOnTheWay(t *testing.T) {
	b, err := open(-1)
	if err != nil {
		return
	}
	defer b.Release()
}

func newest(n int) (best *Buf) {
	for range n {
		best = New() // guilty: has a path that does not release it
	}
	return best
}

func TestOverwritten(*testing.T) { newest(2).Release() }

var makers map[int]func() *Buf

func init() {
	makers = map[int]func() *Buf{1: func() *Buf { return New() }}
}

func TestMadeThroughATable(*testing.T) {
	makers[1]() // guilty: neither
}

func columns(sizes ...int) (all []*Buf) {
	for _, size := range sizes {
		check(size)
		all = append(all, New()) // guilty: does not release it if it panics
	}
	return all
}

func check(size int) {
	if size < 0 {
		panic("too small")
	}
}

func TestInterruptedByAPanic(*testing.T) {
	defer func() { _ = recover() }()
	columns(1, -1) // candidate
}

func sized(size int) (*Buf, error) {
	if size < 0 {
		return nil, errors.New("too small")
	}
	return New(), nil
}

func openAll(sizes ...int) ([]*Buf, error) {
	var all []*Buf
	for _, size := range sizes {
		b, err := sized(size) // guilty: can return without releasing it, at frames_test.go:114
		if err != nil {
			return nil, err
		}
		all = append(all, b)
	}
	return all, nil
}

func TestALaterTurnFails(t *testing.T) {
	if _, err := openAll(1, -1); err == nil { // candidate
		t.Error("no error")
	}
}
