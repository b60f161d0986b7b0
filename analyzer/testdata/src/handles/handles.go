package handles

import (
	"errors"

	"github.com/refleak/refleak/sharedptr"
)

type ref = sharedptr.Ptr[int]

var errOdd = errors.New("odd")

func everyPath(p ref) error {
	q := p.Get()
	defer q.Put()
	if q.Value()%2 != 0 {
		return errOdd
	}
	return nil
}

func somePaths(p ref) error {
	q := p.Get() // want `^q, from p.Get, is not put on every path$`
	if q.Value()%2 != 0 {
		return errOdd
	}
	q.Put()
	return nil
}

func kept(p ref) { p.Get().Keep() }

func discarded(p ref) {
	p.Get()     // want `^the result of p.Get is discarded, so its reference can never be put$`
	_ = p.Get() // want `discarded`
}

func resetTwice(p ref) {
	q := p.Get()
	q.Reset()
	q.Reset()
}

func putTwice(p ref) {
	q := p.Get()
	q.Put()
	q.Put() // want `^q is put twice$`
}

func usedBefore(p ref) int {
	q := p.Get()
	defer q.Put()
	return q.Value()
}

func usedAfter(p ref) int {
	q := p.Get()
	q.Put()
	return q.Value() // want `^q is used after it was put$`
}

func usedByCallee(p ref) int {
	q := p.Get()
	q.Put()
	return usedBefore(q) // want `used after it was put`
}

func usedAfterMove(slot *sharedptr.Slot[int]) int {
	p := sharedptr.New(1, nil)
	slot.Store(p)
	return p.Value()
}

func returnedAlive(p ref) ref { return p.Get() }

func returnedDead(p ref) ref {
	q := p.Get()
	defer q.Put()
	return q // want `^the caller gets a reference that has already been put$`
}

func nilNeedsNoPut(p ref) {
	q := p.Get()
	if p.IsNil() {
		return
	}
	q.Put()
}

func consumesAlways(p ref, n int) {
	if n < 0 {
		p.Put()
		return
	}
	p.Put()
}

func consumesSometimes(p ref) { // want `^p is put on some paths but not on others`
	if p.Value() < 0 {
		return
	}
	p.Put()
}

func deferInShortLoop(all []ref) (sum int) {
	for _, p := range all {
		q := p.Get()
		defer q.Put()
		sum += q.Value()
	}
	return sum
}

func deferInLongLoop(ticks <-chan int, p ref) (sum int) {
	for range ticks {
		q := p.Get()
		defer q.Put() // want `^q is not put until the function returns`
		sum += q.Value()
	}
	return sum
}

func panicEndsProcess(p ref) {
	q := p.Get()
	if q.Value() < 0 {
		panic("negative")
	}
	q.Put()
}

func panicIsRecovered(p ref) {
	defer func() { _ = recover() }()
	q := p.Get() // want `not put on every path`
	if q.Value() < 0 {
		panic("negative")
	}
	q.Put()
}

type pair struct{ left, right ref }

func newPair(p ref) *pair { return &pair{p.Get(), p.Get()} }

func (p *pair) close() { // want `^close does not put field right, which owns a reference$`
	p.left.Put()
}

func (p *pair) setLeft(q ref) {
	p.left.Put()
	p.left = q.Get()
}

func (p *pair) clobberLeft(q ref) {
	p.left = q.Get() // want `^the reference that field left holds is dropped here without being put, assuming that the field is not empty$`
}

type orphan struct{ data ref }

func (o *orphan) load(p ref) {
	o.data = p.Get() // want `^field data is given a reference here, and is never put$`
}
