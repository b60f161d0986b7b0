package owners

import "container/heap"

type frame struct {
	payload *buffer
	sent    bool
}

type node struct {
	item any
	next *node
}

type mailbox struct{ head *node }

func (m *mailbox) post(item any) { m.head = &node{item, m.head} }

func (m *mailbox) postBuffer() { m.post(&frame{payload: newBuffer()}) }

func (m *mailbox) peek() any { return m.head.item }

func (m *mailbox) takeAll() *node {
	all := m.head
	m.head = nil
	return all
}

func (m *mailbox) drain() {
	for n := m.takeAll(); n != nil; n = n.next {
		if f, ok := n.item.(*frame); ok && !f.sent {
			f.payload.free()
		}
	}
}

func (m *mailbox) forward(to *mailbox) {
	for n := m.takeAll(); n != nil; n = n.next {
		if f, ok := n.item.(*frame); ok && !f.sent {
			to.post(f)
		}
	}
}

func (m *mailbox) drainWithoutFree() (bytes int) {
	for n := m.takeAll(); n != nil; n = n.next { // want `the reference in field payload, from m.takeAll, is never released, as it is by other callers`
		switch f := n.item.(type) {
		case *frame:
			bytes += f.payload.size()
		case string:
			bytes += len(f)
		}
	}
	return bytes
}

// What stays in the mailbox is only lent, whatever another caller does with it.
func (m *mailbox) sendFirst() {
	f := m.peek().(*frame)
	f.sent = true
	f.payload.free()
}

func (m *mailbox) sizeOfFirst() int { return m.peek().(*frame).payload.size() }

type frames struct{ items []*frame }

func (q *frames) pop() *frame {
	f := q.items[0]
	q.items = q.items[1:]
	return f
}

func (q *frames) skip() { q.pop().payload.free() }

func (q *frames) move(to *frames) { to.items = append(to.items, q.pop()) }

func (q *frames) skipWithoutFree() int {
	return q.pop().payload.size() // want `the reference in field payload, from q.pop, is never released`
}

type message struct {
	body *buffer
	err  error
}

type inbox struct {
	messages chan message
	closed   bool
}

func (in *inbox) get() { (<-in.messages).body.free() }

func (in *inbox) put(m message) {
	if in.closed {
		if m.body != nil {
			m.body.free()
		}
		return
	}
	in.messages <- m
}

func (in *inbox) putOrDrop(m message) {
	if in.closed {
		return
	}
	in.messages <- m
}

func (in *inbox) putOrClose(m message) {
	if m.err != nil {
		in.closed = true
		return
	}
	in.messages <- m
}

func (in *inbox) relay(m message) { in.putOrDrop(m) }

func deliver(in *inbox) {
	in.put(message{body: newBuffer()})
	in.putOrClose(message{body: newBuffer()})
	in.relay(message{body: newBuffer()}) // want `the reference from newBuffer is not released on every path`
}

func countBytes(events <-chan any) (bytes int) {
	for event := range events {
		if b, ok := event.(*buffer); ok {
			bytes += b.size()
			b.free()
		}
	}
	return bytes
}

func countBytesWithoutFree(events <-chan any) (bytes int) {
	for event := range events { // want `the reference from the range is never released`
		if b, ok := event.(*buffer); ok {
			bytes += b.size()
		}
	}
	return bytes
}

// Nothing shows who owns a result of split, but for what its callers do.
type splitter interface{ split() ([]*buffer, error) }

func splitAndFree(s splitter) error {
	pieces, err := s.split()
	if err != nil {
		return err
	}
	for _, b := range pieces {
		b.free()
	}
	return nil
}

func splitWithoutFree(s splitter) (int, error) {
	pieces, err := s.split() // want `from s.split, is never released`
	return len(pieces), err
}

func schedule(pending heap.Interface, b *buffer) {
	b.ref()
	heap.Push(pending, b)
}

func purge(pending heap.Interface) {
	for pending.Len() > 0 {
		heap.Pop(pending).(*buffer).free()
	}
}

func purgeWithoutFree(pending heap.Interface) int {
	return heap.Pop(pending).(*buffer).size() // want `the reference from heap.Pop is never released`
}
