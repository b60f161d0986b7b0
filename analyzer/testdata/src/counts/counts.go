package counts

import (
	"errors"

	"github.com/refleak/refleak/refcnt"
)

type frame struct {
	refs refcnt.Count
	size int
}

func newFrame() *frame {
	f := new(frame)
	f.refs.Init(f)
	return f
}

func (f *frame) retain()  { f.refs.Inc() }
func (f *frame) release() { f.refs.Dec() }

func (f *frame) check() error {
	if f.size < 0 {
		return errors.New("negative")
	}
	return nil
}

func twoReferences() {
	f := newFrame()
	f.retain()
	f.release()
	f.release()
}

func oneTooMany() {
	f := newFrame()
	f.retain()
	f.release()
	f.release()
	f.release() // want `^f is released twice$`
}

func oneTooFew() {
	f := newFrame()
	defer f.release()
	f.retain() // want `^the reference that f.retain takes is never released$`
}

func pinned(f *frame) error {
	f.retain()
	defer f.release()
	return f.check()
}

func pinnedForever(f *frame) error {
	f.retain() // want `is not released on every path`
	if err := f.check(); err != nil {
		return err
	}
	f.release()
	return nil
}

func tried(f *frame) {
	if f.refs.TryInc() {
		_ = f.check()
		f.release()
	}
}

type queue struct{ head *frame }

func (q *queue) put(f *frame) {
	f.retain()
	q.head = f
}

func (q *queue) close() { q.head.release() }

func aliveThroughQueue(q *queue) error {
	f := newFrame()
	q.put(f)
	f.release()
	return f.check()
}

func dead() error {
	f := newFrame()
	f.release()
	return f.check() // want `^f is used after it was released$`
}
