// Package callstack records call stacks as small numbers, cheaply, and turns
// them into names only when a report needs them.
package callstack

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/refleak/refleak/internal/goruntime"
)

// An ID stands for one call stack. Zero stands for none.
type ID uint32

const (
	// ownFrames is room for the frames between the user's call and Of.
	ownFrames = 6

	// Recursion can make any number of distinct stacks. Once they fill
	// maxCalls, new ones keep only their innermost frames, of which the
	// program's size allows only so many.
	maxCalls     = 8 << 20
	shallowDepth = ownFrames + 2

	bucketBits = 15
	guessBits  = 12
	pageBits   = 12
)

// A stack is known by its 64-bit hash alone: among a million stacks, the odds
// of any collision are one in thirty million.
type stack struct {
	hash  uint64
	next  *stack
	id    ID
	calls []goruntime.Call
}

var (
	depth     atomic.Int32
	shortened atomic.Bool
	// buckets is a global, not an allocation, so that the race detector has no
	// write to hold against unordered readers.
	buckets [1 << bucketBits]atomic.Pointer[stack]
	// guesses has, by hint, a stack that is likely to come again.
	guesses [1 << guessBits]atomic.Pointer[stack]

	mu       sync.Mutex
	pages    [1 << pageBits]*[1 << pageBits]*stack
	lastID   ID
	recorded int
)

// SetDepth sets how many of the user's frames later stacks keep.
func SetDepth(frames int) {
	depth.Store(int32(frames))
	for i := range guesses {
		guesses[i].Store(nil)
	}
}

// Shortened reports whether some stacks were cut short to bound memory.
func Shortened() bool { return shortened.Load() }

// Of returns the ID of the calling goroutine's stack. The caller has hidden
// its synchronization from the race detector.
//
//go:norace
func Of(current goruntime.Stack) ID {
	guess := &guesses[current.Hint()*0x9e3779b97f4a7c15>>(64-guessBits)]
	last := guess.Load()
	if last != nil && current.Is(last.calls) {
		return last.id
	}
	s := intern(current)
	// Stacks that share a hint must not fight over it with every call.
	if last == nil || rand.Uint32()%64 == 0 {
		guess.Store(s)
	}
	return s.id
}

//go:norace
func intern(current goruntime.Stack) *stack {
	limit := int(depth.Load()) + ownFrames
	for {
		hash, n := current.Walk(nil, limit)
		if s := find(hash); s != nil {
			return s
		}
		if n > shallowDepth && shortened.Load() {
			limit = shallowDepth
			continue
		}
		calls := make([]goruntime.Call, n)
		current.Walk(calls, n)
		return insert(hash, calls)
	}
}

//go:norace
func find(hash uint64) *stack {
	for s := buckets[hash%uint64(len(buckets))].Load(); s != nil; s = s.next {
		if s.hash == hash {
			return s
		}
	}
	return nil
}

//go:norace
func insert(hash uint64, calls []goruntime.Call) *stack {
	mu.Lock()
	defer mu.Unlock()
	if s := find(hash); s != nil {
		return s
	}
	lastID++
	bucket := &buckets[hash%uint64(len(buckets))]
	s := &stack{hash: hash, next: bucket.Load(), id: lastID, calls: calls}
	page := &pages[s.id>>pageBits]
	if *page == nil {
		*page = new([1 << pageBits]*stack)
	}
	(*page)[s.id%(1<<pageBits)] = s
	if recorded += len(calls); recorded > maxCalls {
		shortened.Store(true)
	}
	bucket.Store(s)
	return s
}

// addresses returns a copy of the stack's return addresses with a zero after
// them, without which runtime.CallersFrames drops the last one's inlined callers.
//
//go:norace
func (id ID) addresses() []uintptr {
	s := pages[id>>pageBits][id%(1<<pageBits)]
	pcs := make([]uintptr, len(s.calls)+1)
	for i := range s.calls {
		pcs[i] = s.calls[i].PC
	}
	return pcs
}
