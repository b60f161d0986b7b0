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
	h := hold{
		spans: spans, cost: t.costOf(data, spans), object: object, pool: pool, collections: collections.Load(),
		released: callstack.Current(), acquired: takeAcquisition(spans[0].start),
	}
	if from, older := t.queue.add(&h); older != nil {
		return from, older
	}
	return pool, nil
}

// got is told of each object that a pool hands out.
func got(object any) {
	t, data := typeOf(object)
	first := t.firstAddress(data)
	if first == nil {
		return
	}
	if isMarked(first) { // it is a part of another as well, which has no claim on it any more
		eachQueue(func(q *queue) { q.dropIf(func(h *hold) bool { return h.overlaps(uintptr(first), 1) }) })
	}
	Acquired(first, callstack.Current())
}

var collections atomic.Int64

// Collecting is for a program that is asking for a collection. As in a sync.Pool, an object lasts until the second.
func Collecting() {
	now := collections.Add(1)
	eachQueue(func(q *queue) { q.dropIf(func(h *hold) bool { return h.pool != nil && h.collections <= now-2 }) })
}

// acquisitions has the stack that acquired an address, beside the low bits of
// that. A newer one may take its place, and a finding then does without.
var acquisitions [1 << 16]atomic.Uint64

func acquisitionOf(p unsafe.Pointer) (slot *atomic.Uint64, tag uint64) {
	address := uint64(uintptr(p))
	return &acquisitions[address*0x9e3779b97f4a7c15>>48], address * callstack.MaxID
}

// Acquired notes where the memory at p was handed out.
func Acquired(p unsafe.Pointer, stack callstack.ID) {
	if patched {
		slot, tag := acquisitionOf(p)
		slot.Store(tag | uint64(stack))
	}
}

func takeAcquisition(p unsafe.Pointer) callstack.ID {
	slot, tag := acquisitionOf(p)
	if stack := slot.Load() ^ tag; stack < callstack.MaxID {
		slot.Store(0)
		return callstack.ID(stack)
	}
	return 0
}
