package sanitizer

import (
	"sync/atomic"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/callstack"
)

//go:linkname callC runtime.cgocall
//go:noescape
func callC(function, argument unsafe.Pointer) int32

var (
	freeInC atomic.Pointer[byte]
	blocks  = newQueue("C memory", func(s span) { callC(unsafe.Pointer(freeInC.Load()), s.start) })
)

// HoldBlock stands in for C.free, unless it returns false. It is given two C functions: one
// that replaces the address in a word with the size of the block there, and one that frees.
//
//go:linkname HoldBlock
func HoldBlock(block unsafe.Pointer, sizeOf, free *byte) bool {
	if block == nil || !running.Load() {
		return false
	}
	if isMarked(block) {
		// A function that recycles may do so with free. Otherwise this is a second free, and both go ahead as they would have.
		if revive(span{block, 1}); isMarked(block) {
			for _, q := range []*queue{blocks, freedByC} {
				q.Lock()
				q.dropIf(func(h *hold) bool { return h.overlaps(uintptr(block), 1) })
				q.Unlock()
			}
			return false
		}
	}
	size := uintptr(block)
	if callC(unsafe.Pointer(sizeOf), unsafe.Pointer(&size)); size == 0 || int64(size) > budget {
		return false
	}
	freeInC.Store(free)
	blocks.add(&hold{cost: int64(size), released: callstack.Current(), acquired: takeAcquisition(block)}, []span{{block, size}})
	return true
}
