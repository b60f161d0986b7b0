package sanitizer

import (
	"sync"
	"sync/atomic"
	"unsafe"
)

// The shadow has a bit for each byte, in chunks that stand for 4 GiB each. A chunk
// is address space only, until one of its pages is written to.
const (
	chunkBits  = 32
	chunkWords = 1 << chunkBits / 64
)

type chunk [chunkWords]uint64

// A span is a run of memory. It keeps that alive, if it is the collector's.
type span struct {
	start unsafe.Pointer
	size  uintptr
}

func spanOf(start unsafe.Pointer, size uintptr) span { return span{start, size} }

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
	return c != nil && atomic.LoadUint64(&c[uint32(address)/64])>>(address%64)&1 != 0
}

func (s span) mark()   { s.paint(^uint64(0)) }
func (s span) unmark() { s.paint(0) }

// paint sets the span's bits to those of color. The words at its ends are shared with its neighbours.
func (s span) paint(color uint64) {
	for at, end := uint64(uintptr(s.start)), uint64(uintptr(s.start)+s.size); at < end; {
		c, word := chunkOf(at), uint64(uint32(at)/64)
		if c == nil {
			if c = reserveChunk(at); c == nil {
				return
			}
		}
		if whole := min((end-at)/64, chunkWords-word); whole > 0 && at%64 == 0 {
			for i := range c[word : word+whole] {
				c[word+uint64(i)] = color
			}
			at += whole * 64
			continue
		}
		n := min(end-at, 64-at%64)
		if bits := (uint64(1)<<n - 1) << (at % 64); color != 0 {
			atomic.OrUint64(&c[word], bits)
		} else {
			atomic.AndUint64(&c[word], ^bits)
		}
		at += n
	}
}
