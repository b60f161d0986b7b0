package live

import (
	"runtime"
	"sync/atomic"

	"github.com/refleak/refleak/internal/rt/goruntime"
)

// A project's own atomic type changes its count in a method, which cannot run under a shard's lock. Calls on
// one count take turns instead, so that each is recorded as it was. A call that gets
// no turn may be recorded wrongly, until the next one fits the record to the count.

// A Turn has the address of the count whose method is running, or zero.
type Turn struct{ address atomic.Uintptr }

var turns [1021]Turn

//go:norace
func turnOf(address uintptr) *Turn { return &turns[address%uintptr(len(turns))] }

// TakeTurn returns nil if another count has the place, or if it would wait in vain: the method that
// has the turn may have called back, which isNested knows, or be waiting for the caller.
//
//go:norace
func TakeTurn(address uintptr, isNested func() bool) (turn *Turn) {
	const briefly, patience = 20e3, 2e9 // nanoseconds
	goruntime.HideSync()
	turn = turnOf(address)
	for since, asked := int64(0), false; turn != nil && !turn.address.CompareAndSwap(0, address); runtime.Gosched() {
		holder, now := turn.address.Load(), goruntime.Nanotime()
		if since == 0 {
			since = now
		}
		ask := !asked && now-since > briefly
		if asked = asked || ask; holder != 0 && holder != address || ask && isNested() || now-since > patience {
			turn = nil
		}
	}
	goruntime.ShowSync()
	return turn
}

// End follows the record of the change.
//
//go:norace
func (t *Turn) End() {
	goruntime.HideSync()
	t.address.Store(0)
	goruntime.ShowSync()
}

// isChanging reports whether the count may have a change that is yet to be recorded.
func (r *record) isChanging() bool { return turnOf(r.address).address.Load() == r.address }
