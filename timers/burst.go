package timers

import "time"

const (
	// burstStarts starts within one window begin a burst, which lasts another window.
	burstStarts = 32
	maxWindow   = time.Millisecond
	// batchSize changes are settled together.
	batchSize = 128
)

// A burst spares a busy wheel the two main costs of a start or stop: reading
// the clock, and waiting for the memory of the timer's bucket. While it is
// active, a change is only noted in the timer. Changes are settled in batches,
// and at the latest when the window ends, with one reading of the clock. That
// reading comes after the calls, so it can make a timer late, by a window, but
// never early, as a cached reading would.
type burst struct {
	active  bool
	changes int
	changed []*Timer // those with Timer.batched set

	window time.Duration // at most a tick; 0 rules bursts out
	since  instant
	starts int
	end    *time.Timer
}

// watchForBurst counts a start, and begins a burst if they come fast enough to pay for one.
func (s *shard) watchForBurst(now instant) {
	b := &s.burst
	if b.active || b.window == 0 {
		return
	}
	if time.Duration(now-b.since) > b.window {
		b.since, b.starts = now, 0
	}
	b.starts++
	// On a clock that stands still, as in synctest, deadlines stay exact.
	if b.starts < burstStarts || now == b.since {
		return
	}
	b.active = true
	if b.end != nil {
		b.end.Reset(b.window)
		return
	}
	b.changed = make([]*Timer, 0, batchSize)
	b.end = time.AfterFunc(b.window, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.collisions = 0 // meeting this goroutine is no reason to move
		s.endBurst()
	})
}

func (s *shard) endBurst() {
	if b := &s.burst; b.active {
		b.active, b.starts = false, 0
		b.end.Stop()
		s.settle()
	}
}

// note records that t was started or stopped, and reports whether it is time to settle.
func (b *burst) note(t *Timer) (full bool) {
	if !t.batched {
		t.batched = true
		b.changed = append(b.changed, t)
	}
	b.changes++
	return b.changes == batchSize
}

// settle brings the queue up to date with the batched changes.
func (s *shard) settle() {
	b := &s.burst
	if len(b.changed) == 0 {
		return
	}
	now := s.manager.now()
	for _, t := range b.changed {
		t.batched = false
		if t.state == Pending {
			t.when = now.add(time.Duration(t.when))
			s.queue.putLazily(t)
		} else {
			s.queue.remove(t)
		}
	}
	clear(b.changed)
	b.changed, b.changes = b.changed[:0], 0
	s.publish()
}
