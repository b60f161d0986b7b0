package byhand

type list struct{ head *block }

func (l *list) remove(b *block) { l.head, b.next = b.next, nil }

func (l *list) drain() {
	for b := l.head; b != nil; b = l.head {
		l.remove(b)
		b.release()
	}
}

func (l *list) pop() *block {
	b := l.head
	if b != nil {
		l.remove(b)
	}
	return b
}

// Nobody releases what they remove from a waiting list, so it only borrows.
type waiting struct{ head *block }

func (w *waiting) remove(b *block) { w.head = b.prev }
func (w *waiting) wake()           { w.remove(w.head) }

type pair struct{ block *block }

func (p *pair) release() { p.block.release() }

//refleak:counted release release
type idle struct{ block *block }

func (*idle) release() {} // want `release does not release field block`

//refleak:counted release free
type batch []*block

func (batch) free() {} // want `free does not release the elements`

//refleak:counted release free
type rope struct{ parts [][]byte }

func (r *rope) free() { r.parts = nil }

//refleak:fill
func (r *rope) write(p []byte) { r.parts = append(r.parts, p) }

//refleak:owned
func newRope() rope { return rope{} }

func emptyRope() int {
	var r rope
	return len(r.parts)
}

func filledRope() {
	var r rope
	defer r.free()
	r.write(nil)
}

func filledRopeForgotten() {
	var r rope
	r.write(nil) // want `the reference that r.write takes is never released`
}

func deferredBeforeMade() {
	var r rope
	defer r.free()
	r = newRope()
}

type finder interface {
	//refleak:owned unless peek
	lookup(peek bool) *block
}

func peeks(f finder) bool { return f.lookup(true) != nil }

func takes(f finder) bool { return f.lookup(false) != nil } // want `never released`

func snapshot(l *list) ([]*block, func()) {
	var all []*block
	if l.head != nil {
		l.head.retain()
		all = append(all, l.head)
	}
	return all, func() {
		for _, b := range all {
			b.release()
		}
	}
}

func snapshotDone(l *list) int {
	all, done := snapshot(l)
	defer done()
	return len(all)
}

// The sender releases its own reference once the request is served.
func submit(queue chan *block) *block {
	b := pooled()
	queue <- b
	return b
}

func serve(queue chan *block) {
	for b := range queue {
		b.data = nil
	}
}

type fifo struct{ items []*block }

func (q *fifo) push() { q.items = append(q.items, pooled()) }

func (q *fifo) dropEmpty() {
	if len(q.items[0].data) == 0 {
		q.items[0].release()
		q.items = q.items[1:]
	}
}

func (q *fifo) take() *block {
	b := q.items[0]
	q.items = q.items[1:]
	return b
}

func (q *fifo) dropEmptyForgotten() {
	if len(q.items[0].data) == 0 {
		q.items = q.items[1:] // want `the reference that field items holds is dropped`
	}
}

func (q *fifo) dropHead(head *block) {
	if head != q.items[0] {
		panic("out of order")
	}
	q.items = q.items[1:]
	head.release()
}

var sink any

func murky(b *block) { sink = b }

func lendsToMurky() {
	b := pooled()
	defer b.release()
	murky(b)
}

// That another caller only lends to murky proves nothing.
func givesToMurky() {
	b := pooled()
	murky(b)
}

func lendsToMurkyAndFails(check func() error) error {
	b := pooled() // want `not released on every path, assuming that the paths which release it are right`
	murky(b)
	if err := check(); err != nil {
		return err
	}
	b.release()
	return nil
}

func lendsToMurkyAndReleasesTwice(early bool) {
	b := pooled()
	defer b.release() // want `b is released twice`
	murky(b)
	if early {
		b.release()
	}
}
