package p

import "sync/atomic"

type Lent struct {
	refs int32
	data []byte
}

func (l *Lent) Retain() { l.refs++ }

func (l *Lent) Release() {
	if l.refs--; l.refs == 0 {
		l.data = nil
	}
}

func start(n *int32)     { raise(n) }
func raise(n *int32)     { atomic.AddInt32(n, 1) }
func unrelated(n *int32) { *n++ }

func lend(l *Lent) {
	start(&l.refs)
	n := &l.refs
	*n--
}

type Escaped struct {
	refs atomic.Int32
	data []byte
}

func (e *Escaped) Retain() { e.refs.Add(1) }

func (e *Escaped) Release() {
	if e.refs.Add(-1) == 0 {
		e.data = nil
	}
}

func escape(e *Escaped) func(int32) int32 { return e.refs.Add }

type Shared struct {
	refs *int
	data []byte
}

func (s *Shared) Retain() { *s.refs++ }

func (s *Shared) Release() {
	if *s.refs--; *s.refs == 0 {
		s.data = nil
	}
}

func share() (Shared, Shared) {
	n := 1
	first := Shared{refs: &n}
	return first, Shared{refs: first.refs}
}
