// Package callstack records call stacks as small numbers, cheaply, and turns
// them into names only when a report needs them.
package callstack

import (
	"sync"
	"sync/atomic"

	"github.com/refleak/refleak/internal/goruntime"
)

// An ID stands for one call stack. Zero stands for none.
type ID uint32

const (
	// ownFrames is room for the frames between the user's call and Here.
	ownFrames = 6

	// Recursion can make any number of distinct stacks. Once they fill
	// maxWords, new ones keep only their innermost frames, of which the
	// program's size allows only so many.
	maxWords     = 16 << 20
	shallowDepth = ownFrames + 2

	bucketBits = 16
	pageBits   = 12
)

// A stack is known by its 64-bit hash alone: among a million stacks, the odds
// of any collision are one in thirty million.
type stack struct {
	hash uint64
	next *stack
	id   ID
	pcs  []uintptr
}

var (
	depth     atomic.Int32
	shortened atomic.Bool
	// buckets is a global, not an allocation, so that the race detector has no
	// write to hold against unordered readers.
	buckets [1 << bucketBits]atomic.Pointer[stack]

	mu     sync.Mutex
	pages  [1 << pageBits]*[1 << pageBits]*stack
	lastID ID
	words  int
)

// SetDepth sets how many of the user's frames later stacks keep.
func SetDepth(frames int) { depth.Store(int32(frames)) }

// Shortened reports whether some stacks were cut short to bound memory.
func Shortened() bool { return shortened.Load() }

// Here returns the calling goroutine's stack. The caller has hidden its
// synchronization from the race detector.
//
//go:norace
//go:noinline
func Here() ID {
	limit := int(depth.Load()) + ownFrames
	for {
		hash, n := goruntime.Walk(nil, limit)
		if id := find(hash); id != 0 {
			return id
		}
		if n > shallowDepth && shortened.Load() {
			limit = shallowDepth
			continue
		}
		pcs := make([]uintptr, n)
		goruntime.Walk(&pcs[0], n)
		return insert(hash, pcs)
	}
}

//go:norace
func find(hash uint64) ID {
	for s := buckets[hash%uint64(len(buckets))].Load(); s != nil; s = s.next {
		if s.hash == hash {
			return s.id
		}
	}
	return 0
}

//go:norace
func insert(hash uint64, pcs []uintptr) ID {
	mu.Lock()
	defer mu.Unlock()
	if id := find(hash); id != 0 {
		return id
	}
	lastID++
	bucket := &buckets[hash%uint64(len(buckets))]
	s := &stack{hash: hash, next: bucket.Load(), id: lastID, pcs: pcs}
	page := &pages[s.id>>pageBits]
	if *page == nil {
		*page = new([1 << pageBits]*stack)
	}
	(*page)[s.id%(1<<pageBits)] = s
	if words += len(pcs); words > maxWords {
		shortened.Store(true)
	}
	bucket.Store(s)
	return s.id
}

// addresses returns a copy of the stack's return addresses with a zero after
// them, without which runtime.CallersFrames drops the last one's inlined callers.
//
//go:norace
func (id ID) addresses() []uintptr {
	s := pages[id>>pageBits][id%(1<<pageBits)]
	pcs := make([]uintptr, len(s.pcs)+1)
	for i := range s.pcs { //nolint:staticcheck // copy would report to the race detector
		pcs[i] = s.pcs[i]
	}
	return pcs
}
