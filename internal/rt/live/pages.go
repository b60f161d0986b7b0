package live

import (
	"math"
	"math/bits"
	"weak"

	"github.com/refleak/refleak/internal/rt/goruntime"
)

// An entry is a live handle's place in the list.
type entry struct {
	// ref is nil while a census lets the collector decide its fate.
	ref    *Ref
	weak   weak.Pointer[Ref] // made by the first census, and reused by later ones
	labels *goruntime.Labels
	born   int64
}

// A page has one bit per entry in each of its masks.
type page struct {
	shard      *handleShard
	prev, next *page
	used       uint64
	kept       uint64
	owned      uint64 // by something kept, as of the last census
	entries    [64]entry
}

const full = math.MaxUint64

// A handleShard keeps its pages in a ring, those with room first. Empty pages
// leave the ring, so memory returns after a burst.
type handleShard struct {
	lock
	head  *page
	spare *page
	taken int64
	_     [88]byte // keeps neighbours out of this cache line
}

// One shard per processor, so that goroutines seldom meet.
var handleShards [64]handleShard

//go:norace
func (s *handleShard) hasRoom() bool { return s.head != nil && s.head.used != full }

// claim returns an unused entry's place, in a shard that has room. Like free,
// it leaves the rare work to its caller, so that it can be inlined.
//
//go:norace
func (s *handleShard) claim() (*page, uint32) {
	p := s.head
	i := uint32(bits.TrailingZeros64(^p.used)) % 64
	if p.used |= 1 << i; p.used == full {
		s.head = p.next
	}
	s.taken++
	return p, i
}

//go:norace
func (s *handleShard) grow() {
	firstUse()
	p := s.spare
	if s.spare = nil; p == nil {
		p = &page{shard: s}
	}
	s.pushFront(p)
}

// free gives back the entry at i, and reports whether p must be rearranged.
//
//go:norace
func (p *page) free(i uint32) (misplaced bool) {
	bit := uint64(1) << (i % 64)
	wasFull := p.used == full
	p.entries[i%64] = entry{}
	p.used &^= bit
	p.kept &^= bit
	p.owned &^= bit
	return p != p.shard.head && (wasFull || p.used == 0)
}

// rearrange drops p if it is empty, and otherwise makes it the next to fill.
//
//go:norace
func (s *handleShard) rearrange(p *page) {
	s.unlink(p)
	if p.used == 0 {
		s.spare = p
		return
	}
	if head := s.head; head.used == 0 {
		s.unlink(head)
		s.spare = head
	}
	s.pushFront(p)
}

//go:norace
func (s *handleShard) pushFront(p *page) {
	p.prev, p.next = p, p
	if head := s.head; head != nil {
		p.prev, p.next = head.prev, head
		p.prev.next, head.prev = p, p
	}
	s.head = p
}

//go:norace
func (s *handleShard) unlink(p *page) {
	p.prev.next, p.next.prev = p.next, p.prev
	if s.head == p {
		if s.head = p.next; s.head == p {
			s.head = nil
		}
	}
	p.prev, p.next = nil, nil
}

// eachPage calls f for every page, with its shard locked, and then unlocked,
// without. Holding the lock for one page at a time stalls nobody.
func eachPage(f func(*page), unlocked func()) {
	var pages []*page
	for i := range handleShards {
		s := &handleShards[i]
		pages = pages[:0]
		s.read(func() {
			for p := s.head; p != nil; {
				pages = append(pages, p)
				if p = p.next; p == s.head {
					break
				}
			}
		})
		for _, p := range pages {
			s.read(func() { f(p) })
			unlocked()
		}
	}
}
