package owners

import (
	"fmt"
	"sync/atomic"
)

type reader struct {
	refs    atomic.Int32
	current *buffer
	onClose func()
}

func (r *reader) ref() { r.refs.Add(1) }

func (r *reader) unref() {
	if r.refs.Add(-1) == 0 {
		r.destroy()
	}
}

func (r *reader) destroy() {
	if r.current != nil {
		r.current.free()
	}
}

func (r *reader) validate() {
	if r.current == nil {
		panic("empty")
	}
}

func describePanic(cause any) error { return fmt.Errorf("reader: %v", cause) }

func withOptions(options ...func(any)) *reader {
	r := new(reader)
	r.refs.Store(1)
	for _, apply := range options {
		apply(r)
	}
	return r
}

func recovering() (r *reader, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = describePanic(cause)
		}
		if err != nil {
			r.unref()
			r = nil
		}
	}()
	r = new(reader)
	r.refs.Store(1)
	r.current = newBuffer()
	r.validate()
	return r, nil
}

func rethrowing(r *reader) *buffer {
	b := newBuffer()
	defer func() {
		if cause := recover(); cause != nil {
			b.free()
			panic(cause)
		}
	}()
	r.validate()
	return b
}

func useReaders() {
	withOptions().unref()
	if r, err := recovering(); err == nil {
		r.unref()
	}
}

func dropReaders() {
	withOptions()       // want `the result of withOptions is discarded`
	_, _ = recovering() // want `the result of recovering is discarded`
}

func abandonUnseen(fail bool) *reader {
	r := withOptions()
	if fail {
		r.destroy()
		return nil
	}
	return r
}

func abandonWithoutDestroy(fail bool) *reader {
	r := withOptions() // want `r, from withOptions, is not released on every path`
	if fail {
		r.validate()
		return nil
	}
	return r
}

func closerOf() func() { return withOptions().onClose }

func sizeOfCurrent() int {
	return withOptions().current.size() // want `the reference from withOptions is never released`
}

func newOfKind(kind string, plugins map[string]func() *buffer) *buffer {
	if plugin := plugins[kind]; plugin != nil {
		return plugin()
	}
	return newBuffer()
}

func dropOfKind() {
	newOfKind("plain", nil) // want `the result of newOfKind is discarded`
}
