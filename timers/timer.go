package timers

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// The reasons for which a Manager refuses to start a timer. See [Timer.Err].
var (
	ErrClosed = errors.New("timers: the manager is closed")
	ErrFull   = errors.New("timers: too many pending timers")
)

// State says where a [Timer] is in its life.
type State uint8

const (
	// Pending is a timer that is going to fire. A periodic timer is pending
	// until it is stopped, even while its callback runs.
	Pending State = iota + 1
	// Fired is a one-shot timer whose callback has been started or handed to the [Executor].
	Fired
	// Stopped is a timer that was stopped, or that the Manager refused to start.
	Stopped

	// Users see these as one of the above.
	repeating     // Pending: in its callback, and to be re-armed after that
	refusedClosed // Stopped
	refusedFull   // Stopped
)

// String returns "pending", "fired" or "stopped".
func (s State) String() string {
	switch s {
	case Pending:
		return "pending"
	case Fired:
		return "fired"
	case Stopped:
		return "stopped"
	default:
		return "State(" + strconv.Itoa(int(s)) + ")"
	}
}

func (s State) pending() bool { return s == Pending || s == repeating }

// A Timer is a callback with a deadline. Only [Manager.AfterFunc] and
// [Manager.Every] make one, and it must not be copied.
type Timer struct {
	callback func()
	plan     planPointer // changes only with the old and the new shard locked

	// The lock of plan.shard guards the rest.
	when    instant // the deadline; while batched, the delay
	index   uint32  // the place in the bucket
	bucket  uint16  // where the queue has filed it
	state   State
	batched bool
}

// unfiled is the Timer.bucket of a timer that is in no queue.
const unfiled = 0

// A plan is the part of a timer that all one-shot timers of a shard can
// share, which keeps a Timer at 32 bytes.
type plan struct {
	shard  *shard
	period time.Duration // 0 for a one-shot timer
}

// A planPointer is an atomic.Pointer that can be given its first value without
// a locked instruction, which would add a tenth to the cost of a new timer.
type planPointer struct {
	_ [0]sync.Mutex // for go vet to catch a copy
	p unsafe.Pointer
}

func (pp *planPointer) init(p *plan)  { pp.p = unsafe.Pointer(p) }
func (pp *planPointer) Load() *plan   { return (*plan)(atomic.LoadPointer(&pp.p)) }
func (pp *planPointer) Store(p *plan) { atomic.StorePointer(&pp.p, unsafe.Pointer(p)) }

// Stop keeps the timer from firing again, and reports whether it was pending.
// It does not wait for a callback that has already started: see [Timer.StopWait].
func (t *Timer) Stop() bool {
	s := t.lock()
	stopped := s.stop(t)
	s.mu.Unlock()
	return stopped
}

// StopWait is Stop, and then waits until the timer's callback is not running.
// If that callback resets the timer, it is stopped again. The error is that of
// ctx, if it ends first. A callback that waits for its own timer waits until then.
func (t *Timer) StopWait(ctx context.Context) (stopped bool, err error) {
	s := t.lock()
	stopped = s.stop(t)
	returned := s.running.await(t)
	s.mu.Unlock()
	if returned == nil {
		return stopped, nil
	}
	select {
	case <-returned:
		return stopped, nil
	case <-ctx.Done():
		return stopped, ctx.Err()
	}
}

// Reset makes the timer fire after d, in place of any earlier deadline, and
// reports whether it was pending. It also re-arms a fired or stopped timer,
// which the Manager may refuse: see [Timer.Err]. For a periodic timer, a
// positive d is the new period too.
func (t *Timer) Reset(d time.Duration) bool {
	p := t.plan.Load()
	s := p.shard
	if !s.mu.TryLock() {
		s = t.lock()
		s.manager.shards.collided(s)
	} else if t.plan.Load() != p {
		s.mu.Unlock()
		s = t.lock()
	}
	if s.crowded > 0 {
		s.crowded--
		s = t.relocate(s, s.manager.shards.own())
	}
	wasPending := s.start(t, d)
	s.mu.Unlock()
	return wasPending
}

// State reports whether the timer is pending, fired or stopped.
func (t *Timer) State() State {
	switch state := t.exactState(); state {
	case repeating:
		return Pending
	case refusedClosed, refusedFull:
		return Stopped
	default:
		return state
	}
}

// Err returns [ErrClosed] or [ErrFull] if the Manager refused the latest
// attempt to start the timer, which is then stopped. Otherwise it returns nil.
func (t *Timer) Err() error {
	switch t.exactState() {
	case refusedClosed:
		return ErrClosed
	case refusedFull:
		return ErrFull
	default:
		return nil
	}
}

func (t *Timer) exactState() State {
	s := t.lock()
	defer s.mu.Unlock()
	return t.state
}

// lock locks the timer's shard and returns it.
func (t *Timer) lock() *shard {
	for {
		p := t.plan.Load()
		p.shard.mu.Lock()
		if t.plan.Load() == p {
			return p.shard
		}
		p.shard.mu.Unlock()
	}
}

// relocate is for a caller that holds the lock of the timer's crowded shard and
// is about to restart it. It moves the timer to the caller's own shard if it
// can, so that timers which one goroutine made and many use do not stay behind
// one lock. It returns the shard that is then locked.
func (t *Timer) relocate(from, to *shard) *shard {
	// Waiting for a second lock could deadlock.
	if to == from || t.plan.Load() != &from.oneShot || from.running.has(t) || !to.mu.TryLock() {
		return from
	}
	from.handOver(t, to)
	from.mu.Unlock()
	return to
}
