package live

import (
	"sync/atomic"

	"github.com/refleak/refleak/internal/rt/goruntime"
)

// Reading the clock costs a third as much as tracking a reference, so a busy
// program uses the time of the last tick. Zero means that there is none.
var tick atomic.Int64

// SetCoarseTime dates references at t until the next call. Zero makes each
// read the clock.
func SetCoarseTime(t int64) { tick.Store(t) }

//go:norace
func now() int64 {
	if t := tick.Load(); t != 0 && trackAll.Load() == 0 { // tests need exact times
		return t
	}
	return goruntime.Nanotime()
}
