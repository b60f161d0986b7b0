package cheap

import (
	"cmp"
	"runtime/debug"
	"slices"
	"sort"
	"unsafe"
)

//go:linkname cgocall runtime.cgocall
func cgocall(function, argument unsafe.Pointer) int32

// TakenOver returns those of the blocks that something other than Go's heap still points to: a
// global variable, a thread's variable, or a block that is not itself among the rest. So the string in
//
//	C.putenv(C.CString("TZ=UTC"))
//
// is taken over. As in LeakSanitizer, any word that looks like a pointer counts as one.
func (h *Heap) TakenOver(blocks []Span) (taken []Span) {
	slices.SortFunc(blocks, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	s := search{blocks: blocks, found: make([]bool, len(blocks))}
	// The program goes on, and may unmap what is being read.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	cgocall(h.listRoots, nil)
	for _, root := range h.listedRoots() {
		s.scan(root, true)
	}
	h.eachBlock(func(b Span) {
		if i := s.at(b.Start); i < 0 {
			s.scan(b, false)
		}
	})
	for i := 0; i < len(s.taken); i++ { //nolint:intrange // it grows
		s.scan(s.taken[i], false)
	}
	return s.taken
}

//go:norace
func (h *Heap) listedRoots() []Span { return h.roots[:h.rootCount] }

//go:norace
//go:nocheckptr
func (h *Heap) eachBlock(f func(Span)) {
	for i := range h.regions {
		r := (*region)(h.regions[i])
		for j := 0; r != nil && j < len(r.words); j++ {
			if b := Block(r.words[j]); b.Allocated() {
				f(Span{r.number<<regionBits + uintptr(j)<<granuleBits, b.Size()})
			}
		}
	}
}

type search struct {
	blocks, taken []Span
	found         []bool
}

//go:norace
//go:nocheckptr
func (s *search) scan(memory Span, isRoot bool) {
	defer func() { _ = recover() }()
	const word = unsafe.Sizeof(uintptr(0))
	last := s.blocks[len(s.blocks)-1]
	low, high := s.blocks[0].Start, last.Start+last.Size
	for at := (memory.Start + word - 1) &^ (word - 1); at+word <= memory.Start+memory.Size; at += word {
		if p := *(*uintptr)(unsafe.Add(nil, at)); low <= p && p <= high {
			if i := s.at(p); i >= 0 && !s.found[i] && (!isRoot || !mayBeNumber(p, s.blocks[i])) {
				s.found[i], s.taken = true, append(s.taken, s.blocks[i])
			}
		}
	}
}

// mayBeNumber reports whether a variable that leads into b is likelier to be one. The first
// thread's heap has small addresses, and the runtime's own counts of bytes and nanoseconds fall among them.
func mayBeNumber(p uintptr, b Span) bool {
	const largestHeader = 64
	return uint64(p) < 1<<32 && p-b.Start > largestHeader
}

// at returns the index of the block that p points into, or -1.
func (s *search) at(p uintptr) int {
	i := sort.Search(len(s.blocks), func(i int) bool { return s.blocks[i].Start > p }) - 1
	if i < 0 {
		return -1
	}
	b := s.blocks[i]
	// The allocator's own pointers to the next block lead to the last word of this one.
	isHeader := p%(1<<granuleBits) == 0 && p+8 >= b.Start+b.Size
	if p != b.Start && (isHeader || p >= b.Start+b.Size) {
		return -1
	}
	return i
}
