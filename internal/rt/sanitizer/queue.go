package sanitizer

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/callstack"
)

// A hold is the memory of one release, while it is held back.
type hold struct {
	spans []span
	// cost is the memory that holding it back takes.
	cost               int64
	released, acquired callstack.ID

	// object is what was pooled or recycled, and pool where it was going.
	object any
	pool   *sync.Pool
	maker  unsafe.Pointer
	// isInPool says that it is only marked, and not held back.
	isInPool bool
	// collections is how often the program had asked for one by then.
	collections int64
	// keepers is for a recycled object. See Recycled.
	keepers string

	next *hold
}

// A queue has the holds of one type, oldest first. Each type has its own, or
// the busiest pool, which is often fmt's, would push everything else out.
type queue struct {
	sync.Mutex
	name string
	// dispose completes the release of memory that is not the collector's.
	dispose func(span)
	// recycles says that it has had a recycled object.
	recycles bool

	oldest, newest, spare *hold
	length, cost          int64
	// published is the cost as of the last unlock. It seldom changes, and an atomic write is dear.
	published atomic.Int64

	next *queue
}

var (
	// budget is in bytes. The holds get half of it, since the collector lets the heap grow to twice what is live.
	budget    int64
	totalCost atomic.Int64
	queues    atomic.Pointer[queue]
)

func share() int64 { return budget / 2 / 4 }

// maxLength keeps a busy pool's objects in the processor's cache, and a search of the queue short.
func maxLength() int64 { return max(budget>>16, 4) }

func newQueue(name string, dispose func(span)) *queue {
	for q := (&queue{name: name, dispose: dispose}); ; {
		if q.next = queues.Load(); queues.CompareAndSwap(q.next, q) {
			return q
		}
	}
}

// eachQueue calls f with one at a time locked.
func eachQueue(f func(*queue)) {
	for q := queues.Load(); q != nil; q = q.next {
		q.Lock()
		f(q)
		q.Unlock()
	}
}

// add holds h back, and returns the last of the pooled objects that it has pushed out, if any. The others are left to the collector.
// The spans come apart from h, and are copied, so that they can stay on the caller's stack.
func (q *queue) add(h *hold, spans []span) (pool *sync.Pool, object any) {
	q.Lock()
	added := q.spare
	if q.spare = nil; added == nil {
		added = new(hold)
	}
	room := added.spans
	*added = *h
	added.spans = append(room, spans...)
	if q.newest == nil {
		q.oldest = added
	} else {
		q.newest.next = added
	}
	q.newest, q.recycles = added, q.recycles || h.keepers != ""
	q.length, q.cost = q.length+1, q.cost+h.cost
	for q.length > 1 && (q.length > maxLength() || q.cost > share()) {
		if q.oldest.mayGoOn() {
			pool, object = q.oldest.pool, q.oldest.object
		}
		q.drop(nil, q.oldest)
	}
	for _, s := range spans {
		s.mark()
	}
	q.Unlock()
	if totalCost.Load() > budget/2 {
		q.makeRoom()
	}
	return pool, object
}

func (q *queue) Unlock() {
	if change := q.cost - q.published.Load(); change != 0 {
		q.published.Store(q.cost)
		totalCost.Add(change)
	}
	q.Mutex.Unlock()
}

// makeRoom takes from the costliest queues until the budget is met. The newest of q stays, whatever it costs.
func (q *queue) makeRoom() {
	for dropped := true; dropped && totalCost.Load() > budget/2; {
		costliest := q
		for other := queues.Load(); other != nil; other = other.next {
			if other.published.Load() > costliest.published.Load() {
				costliest = other
			}
		}
		costliest.Lock()
		if dropped = costliest.length > 1 || costliest.length == 1 && costliest != q; dropped {
			costliest.drop(nil, costliest.oldest)
		}
		costliest.Unlock()
	}
}

// drop ends h, which follows previous.
func (q *queue) drop(previous, h *hold) {
	if previous == nil {
		q.oldest = h.next
	} else {
		previous.next = h.next
	}
	if q.newest == h {
		q.newest = previous
	}
	for _, s := range h.spans {
		if s.unmark(); q.dispose != nil {
			q.dispose(s)
		}
	}
	q.length, q.cost = q.length-1, q.cost-h.cost
	clear(h.spans)
	*h = hold{spans: h.spans[:0]}
	q.spare = h
}

func (q *queue) dropIf(ends func(*hold) bool) {
	var previous *hold
	for h, next := q.oldest, (*hold)(nil); h != nil; h = next {
		if next = h.next; ends(h) {
			q.drop(previous, h)
		} else {
			previous = h
		}
	}
}

func (h *hold) overlaps(start, size uintptr) bool {
	return slices.ContainsFunc(h.spans, func(s span) bool { return s.overlaps(start, size) })
}

// holdOf returns a copy of the hold that has the address, and its queue, which is nil if there is none.
func holdOf(address uintptr) (found hold, in *queue) {
	eachQueue(func(q *queue) {
		for h := q.oldest; h != nil; h = h.next {
			if h.overlaps(address, 1) {
				found, in = *h, q
			}
		}
	})
	found.spans, found.next = nil, nil
	return found, in
}
