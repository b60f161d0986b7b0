package timers

import (
	"math"
	"time"
)

// An instant is a reading of the monotonic clock, in nanoseconds since the
// Manager was made.
type instant int64

const (
	// never is when an empty queue is due.
	never instant = math.MaxInt64
	// latest, some 292 years on, stands for every deadline that would overflow.
	latest = never - 1
)

// add returns the instant d after i, taking a negative d as zero.
func (i instant) add(d time.Duration) instant {
	return i + min(max(instant(d), 0), latest-i)
}

// A queue holds timers by deadline. Its shard's lock guards it.
type queue interface {
	// put files t under t.when, moving it if it is already filed.
	put(t *Timer)
	// putLazily is put, but may save work now at the price of a needless wake-up later.
	putLazily(t *Timer)
	// remove takes t out, if it is filed.
	remove(t *Timer)
	// pop removes the first timer that is due by limit. If there is none it
	// returns nil, and bound is then past limit.
	pop(limit instant) *Timer
	// bound returns, in O(1), an instant before which no timer is due.
	bound() instant
	// first returns the instant at which the first timer is due.
	first() instant
	// drain removes all timers and returns them.
	drain() []*Timer
}

// shrunk gives back the memory of a slice that has lost most of its elements.
func shrunk[E any](s []E) []E {
	const worthKeeping = 256
	if cap(s) <= worthKeeping || len(s) >= cap(s)/4 {
		return s
	}
	return append(make([]E, 0, 2*len(s)), s...)
}
