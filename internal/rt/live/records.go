package live

import (
	"reflect"
	"unsafe"
	"weak"
)

// A record is what is known of one count. It is found by the count's address,
// so the count itself stays one word and may live outside the Go heap.
type record struct {
	address uintptr
	next    *record // in its bucket
	// counter keeps the object alive while the balance is above zero, except
	// while a census lets the collector decide its fate.
	counter unsafe.Pointer
	weak    weak.Pointer[byte]
	// life grows with each Init, so that a census notices reuse.
	life uint32

	kept     bool
	retired  bool // in the shard's ring
	orphaned bool // Init started over at this address with references outstanding
	owned    int64

	name        string       // of the type
	owner       reflect.Type // a pointer to the object that holds the count, or nil
	ownerOffset uintptr      // of the count in that object
	bytes       int64
	format      Format // of an instrumented count

	tally
}

// A countShard is a hash table of records. It is written out because Go's
// maps report to the race detector from any function.
type countShard struct {
	lock
	buckets []*record
	size    int
	taken   int64
	// retired holds the records that reached zero last, whose histories explain
	// a release too many.
	retired [16]*record
	oldest  uint8

	passedOver passedOver
}

var countShards [256]countShard

//go:norace
func hashAddress(address uintptr) uint64 { return uint64(address) * 0x9e3779b97f4a7c15 }

//go:norace
func shardOf(address uintptr) *countShard { return &countShards[hashAddress(address)>>56] }

//go:norace
func (s *countShard) bucket(address uintptr) **record {
	return &s.buckets[int(hashAddress(address)>>26)&(len(s.buckets)-1)]
}

// key picks r's bucket. Orphans are never looked up, and a pooled object may
// leave any number at one address, so they are spread out.
//
//go:norace
func (r *record) key() uintptr {
	if r.orphaned {
		return uintptr(unsafe.Pointer(r))
	}
	return r.address
}

//go:norace
func (s *countShard) find(address uintptr) *record {
	if s.size == 0 {
		return nil
	}
	r := *s.bucket(address)
	for r != nil && (r.address != address || r.orphaned) {
		r = r.next
	}
	return r
}

//go:norace
func (s *countShard) insert(r *record) {
	if s.size++; s.size > len(s.buckets) {
		s.resize(max(8, 2*len(s.buckets)))
	}
	b := s.bucket(r.key())
	r.next, *b = *b, r
}

// remove does nothing if r is not in the table.
//
//go:norace
func (s *countShard) remove(r *record) {
	for link := s.bucket(r.key()); *link != nil; link = &(*link).next {
		if *link == r {
			*link, r.next = r.next, nil
			if s.size--; len(s.buckets) > 64 && s.size < len(s.buckets)/8 {
				s.resize(len(s.buckets) / 2)
			}
			return
		}
	}
}

//go:norace
func (s *countShard) resize(n int) {
	old := s.buckets
	s.buckets = make([]*record, n)
	for _, r := range old {
		for r != nil {
			next, b := r.next, s.bucket(r.key())
			r.next, *b = *b, r
			r = next
		}
	}
}

// retire lets go of an object whose balance is zero, and keeps its history
// until newer ones push it out.
//
//go:norace
func (s *countShard) retire(r *record) {
	r.counter, r.kept, r.owned = nil, false, 0
	if r.retired {
		return
	}
	slot := &s.retired[int(s.oldest)%len(s.retired)]
	s.oldest++
	if old := *slot; old != nil {
		if old.retired = false; old.balance == 0 {
			s.remove(old)
		}
	}
	*slot, r.retired = r, true
}

// eachRecord calls f for every count above zero, with its shard locked, and
// unlocked after each shard.
func eachRecord(f func(*record), unlocked func()) {
	for i := range countShards {
		s := &countShards[i]
		s.read(func() {
			for _, r := range s.buckets {
				for ; r != nil; r = r.next {
					if r.balance > 0 {
						f(r)
					}
				}
			}
		})
		unlocked()
	}
}
