package probe

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
)

// A struct can move unseen: append, copy and sort do it, and so can any package
// with an assignment. Its history stays at the old address, where the count
// never falls. But the struct then ends as a stray, at an address with no
// history. So for each stray, one count of its kind that is left at exit is
// excused. What the strays held tells which.

// endedWords is a set of the words that objects held at their end, as a bit for each hash.
var endedWords [1 << 15]atomic.Uint32

// ended notes that the last reference is gone from a count, which is a stray unless it had a history.
//
//go:norace
func (c count) ended(known bool) {
	known = c.setDismissed(false) || known
	goruntime.HideSync()
	// While not everything is tracked, nothing is amiss in having no history.
	if !known && paused.Load() == 0 && live.Skipped() == 0 {
		c.kind.strays.Add(1)
	}
	moves := c.kind.strays.Load() > 0
	goruntime.ShowSync()
	if !moves {
		return
	}
	// Where objects move, one may as well end on the history of another.
	words := wordsAround(c.address, c.owner)
	goruntime.HideSync()
	c.kind.lastEnd.Store(goruntime.Nanotime())
	for _, hash := range words {
		if hash != 0 {
			endedWords[hash>>5%uint32(len(endedWords))].Or(1 << (hash & 31))
		}
	}
	goruntime.ShowSync()
}

// wordsAround hashes each word near the count, within its owner, with its
// place. The count itself, and words that are zero, give zero.
//
//go:norace
//go:nocheckptr
func wordsAround(counter unsafe.Pointer, owner any) (hashes [32]uint32) {
	const word = int(goruntime.WordSize)
	object := reflect.ValueOf(owner)
	if object.Kind() != reflect.Pointer || object.Type().Elem().Align() < word {
		return hashes
	}
	offset, size := uintptr(counter)-object.Pointer(), object.Type().Elem().Size()
	if offset >= size {
		return hashes
	}
	for i := range hashes {
		at := (int(offset)/word + i - len(hashes)/2) * word
		if at < 0 || at >= int(size) || i == len(hashes)/2 {
			continue
		}
		if value := uint64(*(*uintptr)(unsafe.Add(object.UnsafePointer(), at))); value != 0 {
			hashes[i] = uint32((value+uint64(i)<<56)*0x9e3779b97f4a7c15>>32) | 1<<31
		}
	}
	return hashes
}

// likeness scores how much of what the object holds one that has ended held too.
func likeness(l live.Leftover) (score int) {
	if slices.ContainsFunc(l.Changes[0].Stack.Frames(), report.IsInit) {
		return math.MinInt32 // a fixture is no finding, so excusing it would be a waste
	}
	for _, hash := range wordsAround(l.Counter, l.Owner) {
		switch {
		case hash == 0:
		case endedWords[hash>>5%uint32(len(endedWords))].Load()>>(hash&31)&1 != 0:
			score++
		default:
			score--
		}
	}
	return score
}

// staleCopies returns those of the leftovers, all of kind k, that its strays most likely moved from.
func (k *Kind) staleCopies(left []live.Leftover) []live.Leftover {
	strays := k.strays.Load()
	left = slices.DeleteFunc(left, func(l live.Leftover) bool { return l.Changes[0].Born > k.lastEnd.Load() })
	if strays == 0 || strays >= int64(len(left)) {
		return left[:min(strays, int64(len(left)))]
	}
	scores := make(map[unsafe.Pointer]int, len(left))
	for _, l := range left {
		scores[l.Counter] = likeness(l)
	}
	slices.SortFunc(left, func(a, b live.Leftover) int {
		return cmp.Or(scores[b.Counter]-scores[a.Counter], cmp.Compare(a.Changes[0].Born, b.Changes[0].Born))
	})
	return left[:strays]
}
