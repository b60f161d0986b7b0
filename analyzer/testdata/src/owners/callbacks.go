package owners

import "errors"

type worker struct {
	jobs    chan func()
	stopped chan struct{}
}

func (w *worker) do(job func()) error {
	select {
	case w.jobs <- job:
		return nil
	case <-w.stopped:
		return errors.New("stopped")
	}
}

func (w *worker) write(b *buffer) error {
	b.ref()
	err := w.do(func() {
		defer b.free()
		println(b.size())
	})
	if err != nil {
		b.free()
		return err
	}
	return nil
}

func (w *worker) writeWithoutFree(b *buffer) error {
	b.ref() // want `the reference that b.ref takes is not released on every path`
	err := w.do(func() { println(b.size()) })
	if err != nil {
		b.free()
		return err
	}
	return nil
}

type listeners interface{ each(func(chan<- int)) }

func makeLazily(all listeners) {
	var b *buffer
	defer func() {
		if b != nil {
			b.free()
		}
	}()
	all.each(func(c chan<- int) {
		if b == nil {
			b = newBuffer()
		}
		c <- b.size()
	})
}

func makeLazilyAndReturn(all listeners) (b *buffer) {
	all.each(func(chan<- int) {
		if b == nil {
			b = newBuffer()
		}
	})
	return b
}

func makeLazilyWithoutFree(all listeners) {
	var b *buffer
	all.each(func(c chan<- int) { // want `the reference that the function literal stores in b is never released`
		if b == nil {
			b = newBuffer()
		}
		c <- b.size()
	})
}

// A visitor gives up the table's reference on the entries that it picks.
func evictLarge(each func(func(*buffer))) {
	each(func(b *buffer) {
		if len(b.data) > 100 {
			b.free()
		}
	})
}

type consumer interface{ consume(*buffer) error }

var archive []*buffer

type archiver struct{}

func (archiver) consume(b *buffer) error { archive = append(archive, b); return nil }

// One implementation loses sight of its argument, so what other callers do accuses nobody.
func feed(c consumer) error {
	first, second := newBuffer(), newBuffer()
	defer first.free()
	defer second.free()
	return errors.Join(c.consume(first), c.consume(second))
}

func feedWithoutFree(c consumer) error {
	return errors.Join(
		c.consume(newBuffer()),
		c.consume(newBuffer()),
	)
}

func helpers(size int) (measure, measureWithoutFree func() int) {
	allocate := func() *buffer {
		b := newBuffer()
		b.data = make([]byte, size)
		return b
	}
	measure = func() int {
		b := allocate()
		defer b.free()
		return b.size()
	}
	return measure, func() int {
		return allocate().size() // want `the reference from allocate is never released`
	}
}
