package sanitizer

import (
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/goruntime"
)

// costOf estimates the memory that holding an object back keeps alive. That can be far
// more than its spans: a gzip.Writer has a hundred bytes, and leads to most of a megabyte.
func (t *objectType) costOf(data unsafe.Pointer, spans []span) int64 {
	const sampleEvery = 256
	if t.weight.Load() == 0 || rand.Uint32()%sampleEvery == 0 {
		// Some of what it leads to is shared, so that must not leave room for only one object.
		t.weight.Store(max(1, min(max(weigh(data), t.weight.Load()*3/4), share()/4)))
	}
	var own int64
	for _, s := range spans {
		own += int64(s.size)
	}
	return max(own, t.weight.Load())
}

// weigh adds up the heap objects nearest to the one at p.
func weigh(p unsafe.Pointer) (bytes int64) {
	const maxObjects, wordsAtEachEnd = 48, 32
	found := append(make([]unsafe.Pointer, 0, maxObjects), p)
	for i := 0; i < len(found); i++ {
		room, _ := goruntime.Room(found[i])
		bytes += int64(room)
		words := room / goruntime.WordSize
		for word := uintptr(0); word < words && len(found) < maxObjects && uintptr(found[i])%goruntime.WordSize == 0; word++ {
			if word == wordsAtEachEnd { // the middle of a large object is an array
				word = max(word, words-wordsAtEachEnd)
			}
			if next := goruntime.LoadPointer(unsafe.Add(found[i], word*goruntime.WordSize)); next != nil && !slices.Contains(found, next) {
				found = append(found, next)
			}
		}
	}
	return bytes
}
