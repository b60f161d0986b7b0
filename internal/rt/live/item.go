package live

import (
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/rt/resource"
)

// An item is what is known of a resource that has no count: a pooled object, or a pair.
type item struct {
	itemKey
	next *item // in its bucket
	// object keeps an object in Go's heap alive, so that no other can have its address. After
	// the next collection weak takes its place, and tells whether another may have.
	object unsafe.Pointer
	weak   weak.Pointer[byte]
	// owed counts the acquires that have had no release.
	owed               int32
	acquired, released callstack.ID
	kind               resource.Kind
	// age counts the collections since weak was made.
	age    uint8
	inRing bool

	pool uintptr // that it was last put into
	*pair
}

// An itemKey is an address or a number, within a space that tells it from others that are equal.
type itemKey struct {
	space uintptr
	id    uint64
}

// An itemShard is a hash table of items, written out for the same reason as a countShard.
type itemShard struct {
	lock
	buckets []*item
	size    int
	// ring holds the pairs that were released last, to explain a release too many.
	ring   [16]*item
	oldest uint8
	// lost has the pairs whose addresses have come again, one for each stack.
	lost *item

	gets, puts, blocks, pairs int64 // ever tracked
}

var (
	itemShards [256]itemShard
	anyItems   atomic.Bool
)

//go:norace
func (k itemKey) hash() uint64 { return hashAddress(uintptr(k.id) + k.space) }

// lockItem locks the shard of the key, and returns its item if it has one.
//
//go:norace
func lockItem(k itemKey) (*itemShard, *item) {
	s := &itemShards[k.hash()>>56]
	s.enter()
	if s.size == 0 {
		return s, nil
	}
	it := *s.bucket(k)
	for it != nil && it.itemKey != k {
		it = it.next
	}
	return s, it
}

//go:norace
func (s *itemShard) bucket(k itemKey) **item {
	return &s.buckets[int(k.hash()>>26)&(len(s.buckets)-1)]
}

//go:norace
func (s *itemShard) add(k itemKey, kind resource.Kind) *item {
	if s.size++; s.size > len(s.buckets) {
		anyItems.Store(true)
		s.resize(max(8, 2*len(s.buckets)))
	}
	b := s.bucket(k)
	*b = &item{itemKey: k, kind: kind, next: *b}
	return *b
}

// remove does nothing if it is not in the table.
//
//go:norace
func (s *itemShard) remove(it *item) {
	for link := s.bucket(it.itemKey); *link != nil; link = &(*link).next {
		if *link == it {
			*link, it.next, it.object = it.next, nil, nil
			s.size--
			return
		}
	}
}

//go:norace
func (s *itemShard) resize(n int) {
	old := s.buckets
	s.buckets = make([]*item, n)
	for _, it := range old {
		for it != nil {
			next, b := it.next, s.bucket(it.itemKey)
			it.next, *b = *b, it
			it = next
		}
	}
}

// each calls f for every item. It may remove the one that it is given.
//
//go:norace
func (s *itemShard) each(f func(*item)) {
	for _, it := range s.buckets {
		for it != nil {
			next := it.next
			f(it)
			it = next
		}
	}
}

//go:norace
func (it *item) hold(object unsafe.Pointer) { it.object, it.weak = object, weak.Pointer[byte]{} }

// collected reports whether the collector has freed the object, or is about to finalize it.
//
//go:norace
func (it *item) collected() bool { return it.weak != weak.Pointer[byte]{} && it.weak.Value() == nil }

// overreleased records a release too many.
//
//go:norace
func (it *item) overreleased(stack callstack.ID, typ string) {
	firstUse()
	excesses.enter()
	if e := addExcess(stack); e.Count == 1 {
		changes := []Change{{Stack: it.acquired, Delta: 1}, {Stack: it.released, Delta: -1}}
		if it.released == 0 {
			changes = changes[:1]
		}
		if it.acquired == 0 {
			changes = changes[1:]
		}
		e.History = History{Kind: it.kind, Type: typ, Changes: changes}
	}
	excesses.leave()
}

// WeakenItems lets the collector have the items' objects. It follows each collection, so
// an object lives at most one longer than it would have. One in a pool does anyway.
// After a collection it also forgets the items that are of no more use.
//
//go:norace
func WeakenItems(afterCollection bool) {
	goruntime.HideSync()
	for i := 0; i < len(itemShards) && anyItems.Load(); i++ {
		s := &itemShards[i]
		s.enter()
		if s.each(weaken); afterCollection {
			s.each(s.expire)
		}
		if len(s.buckets) > 64 && s.size < len(s.buckets)/8 {
			s.resize(len(s.buckets) / 4)
		}
		s.leave()
	}
	goruntime.ShowSync()
}

//go:norace
func weaken(it *item) {
	if it.object != nil && goruntime.InHeap(it.object) {
		it.object, it.weak, it.age = nil, weak.Make((*byte)(it.object)), 0
	}
}

//go:norace
func (s *itemShard) expire(it *item) {
	// Asking a weak pointer saves its object from a collection that is under way, so wait until the pool has let go.
	const patience = 4
	switch it.age++; {
	case it.kind == resource.Pair:
		if it.owed > 0 && it.isGone() {
			s.end(it)
		}
	case it.weak == weak.Pointer[byte]{}: // it is out of the pool, or outside the heap, where nothing says when an address is another's
		s.remove(it)
	case it.age%patience == 0 && it.collected():
		s.remove(it)
	}
}

// TakenByKind returns how many resources of each kind have been tracked, under the names of report.Report.Kinds.
func TakenByKind() map[string]int64 {
	kinds := map[string]int64{}
	add := func(kind string, n int64) {
		if n > 0 {
			kinds[kind] += n
		}
	}
	for i := range handleShards {
		s := &handleShards[i]
		s.read(func() { add(report.Handles, s.taken) })
	}
	for i := range countShards {
		s := &countShards[i]
		s.read(func() { add(report.Counts, s.taken) })
	}
	for i := range itemShards {
		s := &itemShards[i]
		s.read(func() {
			add(report.Pools, max(s.gets, s.puts))
			add(report.CMemory, s.blocks)
			add(report.Pairs, s.pairs)
		})
	}
	return kinds
}

// ItemsTaken is Taken for pooled objects and pairs.
//
//go:norace
func ItemsTaken() (n int64) {
	goruntime.HideSync()
	for i := 0; i < len(itemShards) && anyItems.Load(); i++ {
		s := &itemShards[i]
		s.enter()
		n += max(s.gets, s.puts) + s.blocks + s.pairs
		s.leave()
	}
	goruntime.ShowSync()
	return n
}
