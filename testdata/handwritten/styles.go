package handwritten

import "sync/atomic"

// Slot is kept by value, and so moves.
type Slot struct {
	refs int
	name string
}

func Literal(name string) Slot { return Slot{refs: 1, name: name} }

func Result(name string) (s Slot) {
	s.refs = 1
	s.name = name
	return
}

func Local(name string) Slot {
	s := Slot{name: name}
	s.Ref()
	return s
}

func (s *Slot) Ref() { s.refs++ }

func (s *Slot) Unref() {
	if s.refs--; s.refs == 0 {
		s.name = ""
	}
}

// Quick is freed with its count still at one.
type Quick struct {
	refs int32
	data []byte
}

func NewQuick() *Quick { return &Quick{refs: 1} }

func (q *Quick) Ref() { atomic.AddInt32(&q.refs, 1) }

func (q *Quick) Unref() {
	if atomic.LoadInt32(&q.refs) == 1 || atomic.AddInt32(&q.refs, -1) == 0 {
		q.data = nil
	}
}

// Listed waits on a free list with its count set for the next user.
type Listed struct {
	refs int
	next *Listed
}

var freeList *Listed

func GetListed() *Listed {
	l := freeList
	if l == nil {
		return &Listed{refs: 1}
	}
	freeList = l.next
	return l
}

func (l *Listed) Ref() { l.refs++ }

func (l *Listed) Unref() {
	if l.refs--; l.refs == 0 {
		l.recycle()
	}
}

func (l *Listed) recycle() {
	l.refs = 1
	l.next, freeList = freeList, l
}

// Marked keeps more than references in its count.
type Marked struct {
	refs atomic.Int32
	data []byte
}

const sealed, dead = 1 << 12, 0xdead

func NewMarked() *Marked {
	m := new(Marked)
	m.refs.Store(1)
	return m
}

func (m *Marked) Seal() { m.refs.Add(sealed) }

func (m *Marked) Unseal() { m.refs.Add(-sealed) }

func (m *Marked) Ref() { m.refs.Add(1) }

func (m *Marked) Unref() {
	if m.refs.Add(-1) == 0 {
		m.data = nil
		m.refs.Store(dead)
	}
}

// Link frees a whole chain in one call.
type Link struct {
	refs int
	next *Link
}

func (l *Link) Ref() { l.refs++ }

func (l *Link) Unref() {
	for ; l != nil; l = l.next {
		if l.refs > 1 {
			l.refs--
			return
		}
		defer recycle(l)
	}
}

func recycle(l *Link) { l.next = nil }

// Layered spares its last release the work of the others.
type Layered struct {
	refs int
	data []byte
}

func (l *Layered) Ref() { l.refs++ }

func (l *Layered) Unref() {
	if l.refs == 1 {
		l.data = nil
		return
	}
	l.unref()
}

func (l *Layered) Close() {
	if l.refs > 0 {
		l.unref()
	}
}

func (l *Layered) unref() {
	if l.refs--; l.refs == 0 {
		l.data = nil
	}
}

// Interned is freed when only its table's reference is left.
type Interned struct{ refs atomic.Int32 }

var interned = map[*Interned]bool{}

func Intern() *Interned {
	i := new(Interned)
	i.refs.Store(2)
	interned[i] = true
	return i
}

func (i *Interned) Ref() { i.refs.Add(1) }

func (i *Interned) Unref() {
	if i.refs.Add(-1) == 1 {
		delete(interned, i)
	}
}

// Optional needs a Ref only if it is shared.
type Optional struct {
	refs int
	data []byte
}

func (o *Optional) Ref() { o.refs++ }

func (o *Optional) Unref() {
	if o.refs--; o.refs <= 0 {
		o.data = nil
	}
}

// Stored is deleted by its last release. Close and Pin are the ways out that keep it.
type Stored struct {
	*file
	refs int
}

type file struct{ closed, pinned, deleted bool }

func (f *file) Close() { f.closed = true }

func OpenStored() *Stored { return &Stored{new(file), 1} }

func (s *Stored) Pin() { s.pinned = true }

func (s *Stored) Ref() { s.refs++ }

func (s *Stored) Unref() {
	if s.refs--; s.refs == 0 {
		s.deleted = true
	}
}

// Abandoned is dropped without a release, and declared so.
type Abandoned struct {
	refs int
	data []byte
}

func (a *Abandoned) Ref() { a.refs++ }

func (a *Abandoned) Unref() {
	if a.refs--; a.refs == 0 {
		a.data = nil
	}
}

// Shared notes when it has one owner left, but ends at zero.
type Shared struct {
	refs  int
	alone bool
	data  []byte
}

func (s *Shared) Ref() { s.refs++ }

func (s *Shared) Unref() {
	s.refs--
	s.alone = s.refs == 1
	switch s.refs {
	case 0:
		s.data = nil
	}
}

// Wiped is freed with its count still at one, by a method that then clears it.
type Wiped struct {
	refs int
	data []byte
}

func (w *Wiped) Ref() { w.refs++ }

func (w *Wiped) Unref() {
	if w.refs > 1 {
		w.refs--
		return
	}
	w.wipe()
}

func (w *Wiped) wipe() {
	w.refs = 0
	w.data = nil
}
