package guilty

import "testing"

type ring struct{ slots [4]*Buf }

func (r *ring) put(b *Buf) { r.slots[0] = b }

func (r *ring) get() *Buf {
	b := r.slots[0]
	if b != nil {
		b.Retain()
	}
	return b
}

func (r *ring) clear() {
	for _, b := range r.slots {
		if b != nil {
			b.Release()
		}
	}
}

func TestBalancedGet(*testing.T) {
	var r ring
	r.put(New()) // guilty: ring.slots
	b := r.get()
	b.Release()
}

func scan(r *ring, stop bool) {
	b := r.get() // guilty: 412 other references from this line were released at pairs_test.go:37
	if stop {
		return
	}
	b.Release()
}

func TestOneOfMany(*testing.T) {
	r := ring{slots: [4]*Buf{New()}}
	defer r.clear()
	for i := range 413 {
		scan(&r, i == 7)
	}
}

func encode(fail bool) {
	b := New() // guilty: 3 other references from this line were released at pairs_test.go:53
	if fail {
		return
	}
	b.Release()
}

func TestOthersEndedAtZero(*testing.T) {
	for i := range 4 {
		encode(i == 0)
	}
}

type versions struct{ cur *Version }

func (s *versions) current() *Version { s.cur.incref(); return s.cur }

func TestAcquireThatActs(*testing.T) {
	s := &versions{cur: &Version{live: make(chan bool, 9)}}
	s.cur.incref()
	for _, ok := range []bool{true, false} {
		v := s.current() // guilty: pairs_test.go:73
		if ok {
			_ = v.live
			v.release()
		}
	}
	s.cur.release()
}

func TestReleasedByAnotherGoroutine(*testing.T) {
	b := New()
	work, done := make(chan *Buf), make(chan bool)
	go func() {
		(<-work).Release()
		close(done)
	}()
	work <- b
	r := ring{slots: [4]*Buf{New()}}
	defer r.clear()
	r.get() // guilty: neither releases it nor passes it on
	<-done
}

func TestTossUp(*testing.T) {
	b := New() // guilty:
	b.Retain() // candidate
	b.Release()
}

// A promise lends its state along with each reference, and undoes a try that comes too late.
type promise struct {
	refs  int
	state *string
}

func (p *promise) try() bool {
	p.refs++
	return p.refs > 1
}

func (p *promise) acquire() (*string, bool) {
	if p.try() {
		return p.state, true
	}
	p.Release()
	return nil, false
}

func (p *promise) Retain() { p.acquire() }

func (p *promise) Release() {
	if p.refs--; p.refs == 0 {
		p.state = nil
	}
}

func TestATryThatUndoesItself(*testing.T) {
	p := &promise{refs: 1}
	defer p.Release()
	func() {
		p.Retain() // guilty:
	}()
}
