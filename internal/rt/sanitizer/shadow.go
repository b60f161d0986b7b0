package sanitizer

import (
	"bytes"
	"sync"
	"sync/atomic"
	"unsafe"
)

// The shadow has a bit for each byte, in chunks that stand for 4 GiB each. A chunk
// is address space only, until one of its pages is written to.
const (
	chunkBits = 32
	chunkSize = 1 << chunkBits / 8
)

type chunk [chunkSize]byte

// A span is a run of memory. It keeps that alive, if it is the collector's.
type span struct {
	start unsafe.Pointer
	size  uintptr
}

func (s span) overlaps(start, size uintptr) bool {
	return uintptr(s.start) < start+size && start < uintptr(s.start)+s.size
}

func slotOf(address uint64) *uintptr { return &shadow[uint16(address>>chunkBits)] }

// chunkOf returns nil for addresses that have never been marked.
func chunkOf(address uint64) *chunk {
	if start := atomic.LoadUintptr(slotOf(address)); start != 0 {
		return (*chunk)(unsafe.Add(nil, start))
	}
	return nil
}

var reserving sync.Mutex

func reserveChunk(address uint64) *chunk {
	reserving.Lock()
	defer reserving.Unlock()
	if chunkOf(address) == nil && trouble.Load() == nil {
		start, err := reserve(unsafe.Sizeof(chunk{}))
		if err != nil {
			trouble.Store(new("there is no address space for the shadow: " + err.Error()))
		}
		atomic.StoreUintptr(slotOf(address), start)
	}
	return chunkOf(address)
}

func isMarked(p unsafe.Pointer) bool {
	address := uint64(uintptr(p))
	c := chunkOf(address)
	return c != nil && c[uint32(address)/8]>>(address%8)&1 != 0
}

func (s span) mark()   { s.paint(0xff) }
func (s span) unmark() { s.paint(0) }

// paint sets the span's bits to those of color. Only a byte at one of its ends can be shared with a neighbour.
func (s span) paint(color byte) {
	for at, end := uint64(uintptr(s.start)), uint64(uintptr(s.start)+s.size); at < end; {
		c, index := chunkOf(at), uint64(uint32(at)/8)
		if c == nil {
			if c = reserveChunk(at); c == nil {
				return
			}
		}
		if whole := min((end-at)/8, chunkSize-index); whole > 0 && at%8 == 0 {
			fill(c[index:index+whole], color)
			at += whole * 8
			continue
		}
		// Both ports are little-endian.
		n, word := min(end-at, 8-at%8), (*uint32)(unsafe.Pointer(&c[index&^3]))
		if bits := uint32(1<<n-1) << (at % 32); color != 0 {
			atomic.OrUint32(word, bits)
		} else {
			atomic.AndUint32(word, ^bits)
		}
		at += n
	}
}

var ones = bytes.Repeat([]byte{0xff}, 1024)

func fill(b []byte, color byte) {
	if color == 0 {
		clear(b)
		return
	}
	for len(b) > 0 {
		b = b[copy(b, ones):]
	}
}
