package timers

import (
	"sync"
	"sync/atomic"
	"time"
)

// A shard is a queue, its lock, and the life cycle of the timers in it. Except
// where they say otherwise, its methods need the lock held.
type shard struct {
	mu      sync.Mutex
	oneShot plan
	manager *Manager
	queue   queue
	pending int
	closed  bool
	burst   burst
	running running

	collisions int
	crowded    int // how many more Resets should take their timers elsewhere

	// bound is the queue's bound, for the driver to read without the lock.
	// While timers fire it may be too early, but it is never too late.
	bound atomic.Int64

	_ [64]byte // keeps the next shard's lock off these cache lines
}

// start arms t to fire after delay, and reports whether it was pending.
func (s *shard) start(t *Timer, delay time.Duration) (wasPending bool) {
	wasPending = t.state.pending()
	if !wasPending {
		if s.closed {
			t.state = refusedClosed
			return false
		}
		if !s.manager.reserve() {
			t.state = refusedFull
			return false
		}
		s.pending++
	}
	t.state = Pending
	// A periodic timer needs the exact time, which sets its phase.
	if s.burst.active && delay > 0 && t.plan.Load() == &s.oneShot {
		t.when = instant(delay)
		if s.burst.note(t) {
			s.settle()
		}
	} else {
		s.startNow(t, delay)
	}
	return wasPending
}

func (s *shard) startNow(t *Timer, delay time.Duration) {
	if t.batched {
		s.settle()
	}
	now := s.manager.now()
	t.when = now.add(delay)
	switch p, tick := t.plan.Load(), instant(s.manager.tick); {
	case p.period != 0 && delay > 0:
		p.period = delay
	case p.period == 0 && delay <= 0 && tick != 0:
		t.when -= now % tick // due now, so it must not wait for the next tick
	}
	s.queue.put(t)
	s.publish()
	s.watchForBurst(now)
}

// stop stops t, and reports whether it was pending.
func (s *shard) stop(t *Timer) bool {
	if !t.state.pending() {
		return false
	}
	s.retire(t, Stopped)
	if !s.burst.active {
		s.queue.remove(t)
		s.publish()
	} else if s.burst.note(t) {
		s.settle()
	}
	return true
}

// retire ends the pending state of t.
func (s *shard) retire(t *Timer, state State) {
	t.state = state
	s.pending--
	s.manager.unreserve()
}

// handOver moves a one-shot timer to another locked shard, where the caller must start it.
func (s *shard) handOver(t *Timer, to *shard) {
	if t.batched {
		s.settle()
	}
	s.queue.remove(t)
	s.publish()
	if t.state.pending() {
		s.pending--
		to.pending++
	}
	t.plan.Store(&to.oneShot)
}

// publish tells the driver when the queue is next due.
func (s *shard) publish() {
	if bound := int64(s.queue.bound()); bound != s.bound.Load() {
		s.bound.Store(bound)
		s.manager.aim()
	}
}

// begin takes the first timer that is due by limit, for its callback to run. It may return nil.
func (s *shard) begin(limit instant) *Timer {
	if len(s.burst.changed) > 0 {
		s.settle()
	}
	t := s.queue.pop(limit)
	if t == nil {
		return nil
	}
	if t.plan.Load() == &s.oneShot {
		s.retire(t, Fired)
	} else {
		t.state = repeating
	}
	s.running.add(t)
	return t
}

// finish records that a callback of t has ended.
func (s *shard) finish(t *Timer) {
	if awaited := s.running.remove(t); awaited {
		s.stop(t)
	} else if t.state == repeating && !s.running.has(t) {
		s.repeat(t)
	}
}

// repeat re-arms a periodic timer.
func (s *shard) repeat(t *Timer) {
	now, period := s.manager.now(), t.plan.Load().period
	if !s.manager.fixedDelay {
		// Stay on the grid of the first deadline, past any ticks that were missed.
		period -= time.Duration(now-t.when) % period
	}
	t.state, t.when = Pending, now.add(period)
	s.queue.put(t)
	s.publish()
}

// close stops the pending timers and returns them.
func (s *shard) close() []*Timer {
	s.closed = true
	s.endBurst()
	stopped := s.queue.drain()
	for _, t := range stopped {
		s.retire(t, Stopped)
	}
	for _, t := range s.running.all() {
		if t.state == repeating {
			s.retire(t, Stopped)
			stopped = append(stopped, t)
		}
	}
	s.publish()
	return stopped
}
