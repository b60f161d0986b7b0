package firstcontact

type Segment struct {
	next, prev *Segment
	refs       int
}

func (s *Segment) incRef() { s.refs++ }

func (s *Segment) decRef() {
	if s.refs--; s.refs == 0 {
		spare = nil
	}
}

type segments struct{ head, tail *Segment }

func (l *segments) front() *Segment { return l.head }

func (l *segments) pushBack(s *Segment) {
	s.next, s.prev = nil, l.tail
	if l.tail != nil {
		l.tail.next = s
	} else {
		l.head = s
	}
	l.tail = s
}

func (l *segments) remove(s *Segment) {
	prev, next := s.prev, s.next
	if prev != nil {
		prev.next = next
	} else if l.head == s {
		l.head = next
	}
	if next != nil {
		next.prev = prev
	} else if l.tail == s {
		l.tail = prev
	}
	s.next, s.prev = nil, nil
}

// A Sender owns what is unacked. The other list only orders some of those.
type Sender struct{ unacked, lost segments }

func (q *Sender) send(s *Segment) {
	s.incRef()
	q.unacked.pushBack(s)
}

func (q *Sender) purge() {
	for s := q.unacked.front(); s != nil; s = q.unacked.front() {
		q.unacked.remove(s)
		s.decRef()
	}
}

func (q *Sender) take() *Segment {
	s := q.unacked.front()
	if s != nil {
		q.unacked.remove(s)
	}
	return s
}

func (q *Sender) ack() {
	if s := q.unacked.front(); s != nil {
		q.unacked.remove(s) // want `never released, assuming that the list owns its elements`
	}
}

func (q *Sender) lose(s *Segment) { q.lost.pushBack(s) }

func (q *Sender) found() {
	if s := q.lost.front(); s != nil {
		q.lost.remove(s)
	}
}
