package goruntime

import (
	"runtime"
	"sync"
	"unsafe"
)

// WordSize is the size of a pointer.
const WordSize = unsafe.Sizeof(uintptr(0))

// span is the start of the runtime's record of a run of equal-sized objects.
type span [128 / WordSize]uintptr

//go:linkname findObject runtime.findObject
func findObject(p, refBase, refOff uintptr) (base uintptr, s *span, index uintptr)

// InHeap reports whether p points into memory that the collector manages,
// rather than at a global, a stack, mapped memory or C memory.
func InHeap(p unsafe.Pointer) bool {
	base, _, _ := findObject(uintptr(p), 0, 0)
	runtime.KeepAlive(p)
	return base != 0
}

// Room returns the number of bytes from p to the end of its heap allocation.
// It returns false if p is not in the heap.
//
//go:norace
func Room(p unsafe.Pointer) (uintptr, bool) {
	base, s, _ := findObject(uintptr(p), 0, 0)
	if base == 0 {
		return 0, false
	}
	word, ok := sizeWord()
	if !ok {
		return 0, true
	}
	room := base + s[word] - uintptr(p)
	runtime.KeepAlive(p)
	return room, true
}

// sizeWord finds the span's element size by looking at objects of known
// sizes, since its offset differs between ports and releases.
var sizeWord = sync.OnceValues(func() (int, bool) {
	probes = [][]byte{make([]byte, 48), make([]byte, 208), make([]byte, 1408)}
next:
	for word := range len(span{}) {
		for _, probe := range probes {
			_, s, _ := findObject(uintptr(unsafe.Pointer(&probe[0])), 0, 0)
			if s[word] != uintptr(len(probe)) {
				continue next
			}
		}
		return word, true
	}
	return 0, false
})

// probes is a global so that they are allocated in the heap.
var probes [][]byte
