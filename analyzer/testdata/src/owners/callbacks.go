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
