package firstcontact

import "errors"

type Index struct{ cache *Buf }

func (x *Index) close() { x.cache.release() }

// load is only called on an Index that was just made.
func (x *Index) load() {
	if x.cache != nil && x.cache.Data != nil {
		return
	}
	x.cache = newBuf()
}

func (x *Index) reload() {
	if x.cache != nil && x.cache.Data != nil {
		return
	}
	x.cache = newBuf() // want `the reference that field cache holds is dropped`
}

func open() *Index {
	x := &Index{}
	x.load()
	return x
}

type node struct {
	refs int
	next *node
}

var freeNodes []*node

func newNode() *node    { return &node{refs: 1} }
func (n *node) retain() { n.refs++ }

func (n *node) release() {
	if n.refs--; n.refs == 0 {
		freeNodes = append(freeNodes, n)
	}
}

// The chain from first owns the nodes, and last is only a cursor.
type Queue struct{ first, last *node }

func (q *Queue) grow() {
	q.last.next = newNode()
	q.last = q.last.next
}

func (q *Queue) abort() {
	q.last = q.first.next
	for q.last != nil {
		dead := q.last
		q.last = dead.next
		dead.release()
	}
	q.first.next, q.last = nil, q.first
}

type Page struct {
	log *Log
	buf *Buf
}

func (p *Page) retain()  { p.buf.retain() }
func (p *Page) release() { p.buf.release() }

type Log struct {
	head   *Page
	sealed []*Page
}

func (l *Log) newPage() *Page { return &Page{log: l, buf: newBuf()} }

// seal moves the head's reference into sealed, and lends the page to its caller.
func (l *Log) seal() *Page {
	old := l.head
	l.sealed = append(l.sealed, old)
	l.head = l.newPage()
	return old
}

// cut gives the head's reference to its caller.
func (l *Log) cut() *Page {
	old := l.head
	l.head = &Page{buf: newBuf()}
	return old
}

func (l *Log) roll() (size int) {
	if l.head != nil && l.head.buf.size() > 10 {
		size = l.seal().buf.size()
	}
	return size
}

func (l *Log) rollAndDrop() int {
	return l.cut().buf.size() // want `the reference from l.cut is not released`
}

func (l *Log) close() {
	l.head.release()
	for _, p := range l.sealed {
		p.release()
	}
}

// A View shares the pages of its predecessor. They are retained only by pin.
type View struct {
	refs  int
	pages []*Buf
}

func (v *View) retain() { v.refs++ }

func (v *View) release() {
	if v.refs--; v.refs == 0 {
		for _, p := range v.pages {
			p.release()
		}
	}
}

func (v *View) pin() {
	for _, p := range v.pages {
		p.retain()
	}
}

func draft(prev *View) *View { return &View{refs: 1, pages: append([]*Buf(nil), prev.pages...)} }
func blank() *View           { return &View{refs: 1, pages: []*Buf{newBuf()}} }

func successor(prev *View, check func() error) (*View, error) {
	v := draft(prev)
	if err := check(); err != nil {
		return nil, err
	}
	v.pin()
	return v, nil
}

func initial(check func() error) (*View, error) {
	v := blank() // want `v, from blank, is not released on every path`
	if err := check(); err != nil {
		return nil, err
	}
	return v, nil
}

// A stage only points back at its view, so to make one takes no reference over.
type stage struct {
	base *View
	next *stage
}

var stages *stage

func (v *View) stage() { stages = &stage{base: v, next: stages} }

func staged() {
	v := blank()
	defer v.release()
	v.stage()
}

func stagedAndDropped() {
	v := blank() // want `v, from blank, is never released`
	v.stage()
}

// frozen is only ever given the reference that active held.
type Tables struct{ active, frozen *Buf }

func (t *Tables) rotate() { t.frozen, t.active = t.active, newBuf() }
func (t *Tables) close()  { t.active.release(); t.frozen.release() }

func (t *Tables) forgetFrozen() {
	t.frozen = nil // want `the reference that field frozen holds is dropped here`
}

// The hand of a clock goes round a ring, and owns nothing.
type Clock struct{ hand *node }

func (n *node) following() *node { return spareNodes[n.refs] }

var spareNodes map[int]*node

func (c *Clock) evict() { c.hand.release() }

func (c *Clock) skip(n *node) {
	if n.refs > 0 && c.hand != nil {
		c.hand = c.hand.following()
	}
}

func (t *Tables) reserve(full func() bool) error {
	if full() {
		return errFull
	}
	t.active.retain()
	return nil
}

var errFull = errors.New("full")

// makeRoom leaves a reference for its caller whenever it got one.
func (t *Tables) makeRoom(full, giveUp func() bool) {
	for {
		if t.reserve(full) == nil {
			return
		}
		if giveUp() {
			return
		}
	}
}

func findOne(ids []int, wanted int) (found *Buf) {
	for _, id := range ids {
		if id == wanted {
			found = newBuf()
		}
	}
	return found
}

func keepLast(ids []int) (last *Buf) {
	for range ids {
		last = newBuf() // want `last, from newBuf, is not released on every path`
	}
	return last
}
