package sanitizer

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/callstack"
)

// put takes an object on its way into a pool, and returns the one to put in its place, or nil.
// A pool may always lose an object, or keep it for later.
func put(pool *sync.Pool, object any) (*sync.Pool, any) {
	if !running.Load() {
		return pool, object
	}
	var room [8]span
	t, data := typeOf(object)
	spans := t.appendSpans(room[:0], data)
	if len(spans) == 0 {
		return pool, object
	}
	if isMarked(spans[0].start) {
		// Either this is a second Put, or a function that recycles does so with a pool.
		if revive(spans[0]); isMarked(spans[0].start) {
			return pool, nil
		}
	}
	if t.isHeader && hasSpareHeaders(pool, data) {
		spans = spans[:1]
	}
	h := hold{
		cost: t.costOf(data, spans), object: object, pool: pool, maker: maker(pool), isInPool: expectingReuse.Load() > 0,
		collections: collections.Load(),
		released:    callstack.Current(), acquired: takeAcquisition(spans[0].start),
	}
	from, older := t.queue.add(&h, spans)
	switch {
	case h.isInPool:
		return pool, object
	case older == nil:
		return pool, nil
	}
	return from, older
}

// expectingReuse counts the tests under way that called ExpectReuse.
var expectingReuse atomic.Int32

// ExpectReuse lets objects into their pools at once, until done is called. They are still watched until the next Get.
//
//go:linkname ExpectReuse
func ExpectReuse() (done func()) {
	expectingReuse.Add(1)
	return func() { expectingReuse.Add(-1) }
}

// maker returns what tells a pool from another that has been assigned to the same variable.
func maker(pool *sync.Pool) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&pool.New)) }

// mayGoOn reports whether the object of a hold that has ended can go into its pool. That may have been replaced or released since.
func (h *hold) mayGoOn() bool {
	return h.pool != nil && !h.isInPool && maker(h.pool) == h.maker && !isMarked(unsafe.Pointer(h.pool))
}

// got is told of each object that a pool hands out.
func got(pool *sync.Pool, object any) {
	t, data := typeOf(object)
	first := t.firstAddress(data)
	if first == nil {
		return
	}
	if isMarked(first) { // a test expects reuse, or it is a part of another object as well, which has no claim on it any more
		eachQueue(func(q *queue) { q.dropIf(func(h *hold) bool { return h.overlaps(uintptr(first), 1) }) })
	}
	a := noteAcquisition(first, callstack.Current())
	if t.isHeader {
		a.pool, a.array = uintptr(unsafe.Pointer(pool)), *(*uintptr)(data)
	}
}

// spareHeaderPools has the addresses of some of the pools that hasSpareHeaders has recognized.
var spareHeaderPools [1 << 10]uintptr

// hasSpareHeaders reports whether a pool of *[]T is there for the headers alone. Such a pool is
// given a header straight from another, with the array that its taker goes on to use still in it:
//
//	header := items.Get().(*[]byte)
//	item := *header
//	headers.Put(header)
func hasSpareHeaders(pool *sync.Pool, header unsafe.Pointer) bool {
	address := uintptr(unsafe.Pointer(pool))
	known := &spareHeaderPools[hash(address)%uint64(len(spareHeaderPools))]
	if a := acquisitionOf(header); a != nil && a.pool != address && a.array != 0 && a.array == *(*uintptr)(header) {
		*known = address
	}
	return *known == address
}

var collections atomic.Int64

// Collecting is for a program that is asking for a collection. As in a sync.Pool, an object lasts until the second.
func Collecting() {
	now := collections.Add(1)
	eachQueue(func(q *queue) { q.dropIf(func(h *hold) bool { return h.pool != nil && h.collections <= now-2 }) })
}
