package probe

import (
	"sync/atomic"

	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/live"
)

// dismissed has the addresses of counts that are above zero, and untracked on
// purpose. They end with no history although they never moved, and as strays
// would each excuse a leak. A fixed table needs no allocation; it forgets a
// count whose slot another takes.
var dismissed [1 << dismissedBits]atomic.Uintptr

const dismissedBits = 12

// dismiss stops tracking a count that stays in use, and reports whether it was tracked.
func (c count) dismiss() (tracked bool) {
	if tracked = live.CountEnd(c.address); tracked {
		c.setDismissed(true)
	}
	return tracked
}

//go:norace
func (c count) setDismissed(is bool) (was bool) {
	address := uintptr(c.address)
	slot := &dismissed[uint64(address)*0x9e3779b97f4a7c15>>(64-dismissedBits)]
	goruntime.HideSync()
	if was = slot.Load() == address; is {
		slot.Store(address)
	} else if was {
		slot.Store(0)
	}
	goruntime.ShowSync()
	return was
}
