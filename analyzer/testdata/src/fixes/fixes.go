package fixes

import (
	"errors"

	"github.com/refleak/refleak/sharedptr"
)

type ref = sharedptr.Ptr[[]int]

var errEmpty = errors.New("empty")

func open() (ref, error) { return sharedptr.New([]int{1}, nil), nil }

func deferred(p ref) int {
	q := p.Get() // want `never put`
	return len(q.Value())
}

func afterTheCheck(w sharedptr.Weak[[]int]) int {
	q, ok := w.Get() // want `never put`
	if !ok {
		return 0
	}
	return len(q.Value())
}

func beforeTheReturn(p ref) (int, error) {
	q := p.Get() // want `every path`
	if len(q.Value()) == 0 {
		return 0, errEmpty
	}
	if len(q.Value()) == 1 {
		return q.Value()[0], nil
	}
	q.Put()
	return 0, nil
}

// None of these has a fix that is certainly right.

func memoryOutlives(p ref) []int {
	q := p.Get() // want `never put`
	return q.Value()
}

func inALoop(p ref) (n int) {
	for range 3 {
		q := p.Get() // want `never put`
		n += len(q.Value())
	}
	return n
}

func reassigned(p ref, other bool) {
	q := p.Get() // want `every path`
	if other {
		q = p
		return
	}
	q.Put()
}

func sharedReturn(p ref) {
	q := p.Get() // want `every path`
	if len(q.Value()) == 0 {
		q.Put()
	}
	return
}
