package timers

// ordered is the queue with exact deadlines: a four-way heap, in which equal
// deadlines keep the order that they were set in. container/heap would box
// each entry, and re-arming a timer must not allocate.
type ordered struct {
	heap []entry
	puts uint64
}

const (
	arity = 4
	// inHeap is the Timer.bucket of every timer in an ordered queue.
	inHeap = 1
)

// An entry repeats its timer's deadline, so that sifting compares within the heap's own memory.
type entry struct {
	when  instant
	order uint64
	timer *Timer
}

func (e entry) before(other entry) bool {
	return e.when < other.when || e.when == other.when && e.order < other.order
}

func (q *ordered) put(t *Timer) {
	if t.bucket == unfiled {
		t.bucket, t.index = inHeap, uint32(len(q.heap))
		q.heap = append(q.heap, entry{})
	}
	q.puts++
	q.sift(int(t.index), entry{t.when, q.puts, t})
}

func (q *ordered) putLazily(t *Timer) { q.put(t) }

func (q *ordered) remove(t *Timer) {
	if t.bucket == unfiled {
		return
	}
	t.bucket = unfiled
	end := len(q.heap) - 1
	last := q.heap[end]
	q.heap[end] = entry{}
	q.heap = shrunk(q.heap[:end])
	if last.timer != t {
		q.sift(int(t.index), last)
	}
}

func (q *ordered) pop(limit instant) *Timer {
	if q.first() > limit {
		return nil
	}
	t := q.heap[0].timer
	q.remove(t)
	return t
}

func (q *ordered) bound() instant { return q.first() }

func (q *ordered) first() instant {
	if len(q.heap) == 0 {
		return never
	}
	return q.heap[0].when
}

func (q *ordered) drain() []*Timer {
	all := make([]*Timer, len(q.heap))
	for i, e := range q.heap {
		all[i], e.timer.bucket = e.timer, unfiled
	}
	q.heap = nil
	return all
}

// sift moves the hole up or down to where e belongs, and fills it with e.
func (q *ordered) sift(hole int, e entry) {
	for hole > 0 {
		parent := (hole - 1) / arity
		if !e.before(q.heap[parent]) {
			break
		}
		q.set(hole, q.heap[parent])
		hole = parent
	}
	for eldest := hole*arity + 1; eldest < len(q.heap); eldest = hole*arity + 1 {
		least := eldest
		for child := eldest + 1; child < min(eldest+arity, len(q.heap)); child++ {
			if q.heap[child].before(q.heap[least]) {
				least = child
			}
		}
		if !q.heap[least].before(e) {
			break
		}
		q.set(hole, q.heap[least])
		hole = least
	}
	q.set(hole, e)
}

func (q *ordered) set(i int, e entry) {
	q.heap[i] = e
	e.timer.index = uint32(i)
}
