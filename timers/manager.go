package timers

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"
)

// A Manager owns a set of timers and runs their callbacks. Make one with [New].
type Manager struct {
	config
	epoch    time.Time
	shards   shards
	driver   driver
	reserved atomic.Int64 // pending timers, counted only under MaxPending
}

// New returns a Manager. Without options it has exact deadlines and drives itself.
func New(opts ...Option) *Manager {
	m := &Manager{config: config{onPanic: logPanic}, epoch: time.Now()}
	for _, apply := range opts {
		apply(&m.config)
	}
	m.shards.init(m)
	m.driver.target = never
	return m
}

// AfterFunc starts a timer that calls f once, after d; at once if d is not
// positive. If the Manager is closed or full, the timer is stopped, and
// [Timer.Err] says why.
func (m *Manager) AfterFunc(d time.Duration, f func()) *Timer {
	return m.newTimer(d, 0, f)
}

// Every starts a timer that calls f at every multiple of d from now, so that
// it does not drift. Multiples that pass while f is waiting or running are
// skipped. It can be refused like [Manager.AfterFunc], and panics unless d is
// positive. See also [FixedDelay].
func (m *Manager) Every(d time.Duration, f func()) *Timer {
	if d <= 0 {
		panic("timers: Every needs a positive period")
	}
	return m.newTimer(d, d, f)
}

func (m *Manager) newTimer(delay, period time.Duration, callback func()) *Timer {
	if callback == nil {
		panic("timers: nil callback")
	}
	t := &Timer{callback: callback}
	s := m.shards.lockHome()
	if period == 0 {
		t.plan.init(&s.oneShot)
	} else {
		t.plan.init(&plan{s, period})
	}
	s.start(t, delay)
	s.mu.Unlock()
	return t
}

// Pending returns the number of pending timers.
func (m *Manager) Pending() int {
	total := 0
	m.shards.each(func(s *shard) { total += s.pending })
	return total
}

// Next returns the time until a timer is due, which is zero if one is overdue.
// ok is false if no timer is waiting for a deadline.
func (m *Manager) Next() (d time.Duration, ok bool) {
	first := never
	m.shards.each(func(s *shard) {
		s.settle()
		first = min(first, s.queue.first())
		s.publish()
	})
	if first == never {
		return 0, false
	}
	return time.Duration(max(first-m.now(), 0)), true
}

// Close stops the timers that are still pending, periodic ones included, and
// returns them in deadline order. From then on no timer can be started, and
// Poll does not wait. Close does not wait for running callbacks, so a callback
// may call it. A second Close returns nil.
func (m *Manager) Close() []*Timer {
	var stopped []*Timer
	m.shards.each(func(s *shard) { stopped = append(stopped, s.close()...) })
	m.driver.close()
	// Nothing writes a deadline once the shards are closed.
	slices.SortFunc(stopped, func(a, b *Timer) int { return cmp.Compare(a.when, b.when) })
	return stopped
}

func (m *Manager) now() instant { return instant(time.Since(m.epoch)) }

// reserve claims room for one more pending timer.
func (m *Manager) reserve() bool {
	for m.maxPending != 0 {
		n := m.reserved.Load()
		if n == m.maxPending {
			return false
		}
		if m.reserved.CompareAndSwap(n, n+1) {
			break
		}
	}
	return true
}

func (m *Manager) unreserve() {
	if m.maxPending != 0 {
		m.reserved.Add(-1)
	}
}
