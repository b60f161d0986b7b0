package guilty

import (
	"io"
	"reflect"
	"sync"
	"testing"
)

// In these, the line that drops the reference is on none of its stacks.

type relay struct {
	in, out chan *Buf
	done    chan bool
}

func (r *relay) forward() {
	for b := range r.in {
		r.out <- b
	}
	close(r.out)
}

func (r *relay) consume() {
	for {
		select {
		case b, ok := <-r.out: // guilty: (*relay).consume has a path that does not release it
			if !ok {
				r.done <- true
				return
			}
			if len(b.data) == 0 {
				continue
			}
			b.Release()
		case <-r.done:
			return
		}
	}
}

func TestDroppedTwoChannelsAway(*testing.T) {
	r := &relay{make(chan *Buf), make(chan *Buf), make(chan bool)}
	go r.forward()
	go r.consume()
	for size := range 3 {
		b := New() // candidate
		b.data = b.data[:size]
		r.in <- b
	}
	close(r.in)
	<-r.done
}

type sink interface{ offer(*Buf) }

type lossy struct{ slots chan *Buf }

func (l *lossy) offer(b *Buf) { // guilty: (*lossy).offer has a path that does not release it
	select {
	case l.slots <- b:
	default:
	}
}

func feed(s sink) {
	s.offer(New()) // candidate
}

func TestDroppedByAFullQueueBehindAnInterface(*testing.T) {
	l := &lossy{make(chan *Buf, 1)}
	feed(l)
	feed(l)
	(<-l.slots).Release()
}

type fifo struct{ items []*Buf }

func (q *fifo) pop() *Buf {
	b := q.items[0]
	q.items = q.items[1:]
	return b
}

func (q *fifo) produce() {
	q.items = append(q.items, New()) // candidate
}

func (q *fifo) work(skip bool) {
	b := q.pop() // guilty: (*fifo).work can return without releasing it
	if skip {
		return
	}
	b.Release()
}

var jobs fifo

func TestDroppedOutOfAQueue(*testing.T) {
	jobs.produce()
	jobs.produce()
	jobs.work(false)
	jobs.work(true)
}

func gather(n int, fail error) ([]*Buf, error) {
	all := make([]*Buf, n)
	var wg sync.WaitGroup
	for i := range all {
		wg.Go(func() {
			all[i] = New() // guilty: can return without releasing it
		})
	}
	if wg.Wait(); fail != nil {
		return nil, fail
	}
	return all, nil
}

func TestCollectedByGoroutinesAndDropped(*testing.T) { _, _ = gather(2, io.EOF) }

type boxed struct{ Buf *Buf }

func box() any {
	v := reflect.New(reflect.TypeFor[boxed]())
	v.Elem().Field(0).Set(reflect.ValueOf(New()))
	return v.Interface()
}

func TestThroughReflect(*testing.T) {
	box() // guilty: TestThroughReflect neither releases it nor passes it on
}
