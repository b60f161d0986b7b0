package timers

import (
	"math/bits"
	"slices"
)

const (
	slotBits = 6
	slots    = 1 << slotBits
	levels   = (63 + slotBits - 1) / slotBits // enough for any tick number

	// Timer.bucket is unfiled, inDue, or firstSlot + level*slots + slot.
	inDue     = 1
	firstSlot = slots

	fetchAhead = 512 // timers; they fit the first-level cache
)

// wheel is the hierarchical hashed wheel. Read a tick number as digits in base
// 64: a timer sits at the level of the highest digit in which its tick differs
// from the cursor, in the slot which that digit names. So the lowest occupied
// slot of the lowest occupied level holds the first timer, the cursor jumps
// straight to it, and there are no turns to count.
//
// Buckets are slices, not linked lists: the processor can then fetch many
// timers at once when a bucket is spread or fired.
type wheel struct {
	tick     uint64 // in nanoseconds
	cursor   uint64 // no timer in a slot has an earlier tick
	due      bucket // timers of the cursor's tick
	fired    int    // how many at the front of due are gone
	occupied [levels]uint64
	levels   [levels]*[slots]bucket // each made on first use
}

type bucket struct {
	timers []*Timer
	floor  uint64 // no timer here has an earlier tick
}

// tickOf returns the first tick that is not before t's deadline.
func (w *wheel) tickOf(t *Timer) uint64 {
	return max((uint64(t.when)+w.tick-1)/w.tick, w.cursor)
}

func (w *wheel) instantOf(tick uint64) instant {
	return instant(min(tick*w.tick, uint64(latest)))
}

func (w *wheel) put(t *Timer) {
	tick := w.tickOf(t)
	level := uint(bits.Len64(tick^w.cursor|1)-1) / slotBits
	slot := uint(tick>>(level*slotBits)) % slots
	if w.levels[level] == nil {
		w.levels[level] = new([slots]bucket)
	}
	b := &w.levels[level][slot]
	if id := uint16(firstSlot + level*slots + slot); t.bucket != id {
		if t.bucket != unfiled {
			w.remove(t)
		}
		t.bucket, t.index = id, uint32(len(b.timers))
		if len(b.timers) == cap(b.timers) {
			// append would grow a large slice by a quarter, and make four times its size in garbage.
			b.timers = slices.Grow(b.timers, len(b.timers))
		}
		b.timers = append(b.timers, t)
		w.occupied[level] |= 1 << slot
	}
	if len(b.timers) == 1 || tick < b.floor {
		b.floor = tick
	}
}

// putLazily leaves a postponed timer where it is, to be filed properly when its
// bucket is reached. A time-out that is pushed back all the time is then seldom moved.
func (w *wheel) putLazily(t *Timer) {
	if id := uint(t.bucket); id >= firstSlot {
		if uint64(t.when) >= w.levels[(id-firstSlot)/slots][id%slots].floor*w.tick {
			return
		}
	}
	w.put(t)
}

func (w *wheel) remove(t *Timer) {
	switch t.bucket {
	case unfiled:
	case inDue:
		w.due.remove(t)
	default:
		level, slot := (t.bucket-firstSlot)/slots, t.bucket%slots
		b := &w.levels[level][slot]
		b.remove(t)
		if len(b.timers) == 0 {
			w.occupied[level] &^= 1 << slot
		}
		b.timers = shrunk(b.timers)
	}
}

func (b *bucket) remove(t *Timer) {
	end := len(b.timers) - 1
	if last := b.timers[end]; last != t {
		b.timers[t.index], last.index = last, t.index
	}
	b.timers[end] = nil
	b.timers = b.timers[:end]
	t.bucket = unfiled
}

func (w *wheel) pop(limit instant) *Timer {
	for !w.anyDue() {
		if !w.advance(limit) {
			return nil
		}
	}
	if w.instantOf(w.cursor) > limit {
		return nil
	}
	t := w.due.timers[w.fired]
	w.due.timers[w.fired], t.bucket = nil, unfiled
	w.fired++
	return t
}

func (w *wheel) anyDue() bool { return w.fired < len(w.due.timers) }

// advance moves the cursor to the first bucket, unless that is past limit.
// The bucket becomes due, once its timers of later ticks are filed anew.
func (w *wheel) advance(limit instant) bool {
	w.due.timers, w.fired = shrunk(w.due.timers[:0]), 0
	b, level := w.firstBucket()
	if b == nil || w.instantOf(b.floor) > limit {
		return false
	}
	w.cursor = b.floor
	w.occupied[level] &= w.occupied[level] - 1
	timers := b.timers
	b.timers = w.due.timers

	due, now := timers[:0], w.instantOf(w.cursor)
	for chunk := range slices.Chunk(timers, fetchAhead) {
		// A loop this short lets the processor wait for many timers' memory at once.
		for _, t := range chunk {
			t.bucket = unfiled
		}
		for _, t := range chunk {
			if t.when <= now {
				t.bucket, t.index = inDue, uint32(len(due))
				due = append(due, t)
			} else {
				w.put(t)
			}
		}
	}
	clear(timers[len(due):])
	w.due = bucket{due, w.cursor}
	return true
}

// firstBucket returns the bucket that holds the first timer, or nil.
func (w *wheel) firstBucket() (b *bucket, level int) {
	if w.anyDue() {
		return &w.due, 0
	}
	for level := range w.occupied {
		if set := w.occupied[level]; set != 0 {
			return &w.levels[level][bits.TrailingZeros64(set)], level
		}
	}
	return nil, 0
}

func (w *wheel) bound() instant {
	b, _ := w.firstBucket()
	if b == nil {
		return never
	}
	return w.instantOf(b.floor)
}

func (w *wheel) first() instant {
	for {
		b, _ := w.firstBucket()
		if b == nil || b == &w.due {
			return w.bound()
		}
		// The floor is too low if the earliest timer has been stopped or postponed.
		floor := b.floor
		b.floor = uint64(never)
		for i := len(b.timers) - 1; i >= 0 && b.floor != floor; i-- {
			w.put(b.timers[i])
		}
		if len(b.timers) > 0 {
			return w.instantOf(b.floor)
		}
	}
}

func (w *wheel) drain() []*Timer {
	all := w.due.timers[w.fired:]
	for _, level := range w.levels {
		if level == nil {
			continue
		}
		for slot := range level {
			all = append(all, level[slot].timers...)
		}
	}
	for _, t := range all {
		t.bucket = unfiled
	}
	*w = wheel{tick: w.tick}
	return all
}
