package timers

import (
	"runtime/debug"
	"sync/atomic"
)

// fireDue fires at most quota of the timers that are due now, in order across
// the shards, and returns how many.
func (m *Manager) fireDue(quota int) (fired int) {
	now := m.now()
	for fired < quota {
		s, first, second := m.shards.earliest()
		if first > now {
			break
		}
		fired += s.fire(min(now, second), quota-fired)
	}
	return fired
}

// fire fires at most quota of the timers that are due by limit, and returns
// how many. It takes the lock itself: once for each timer, since a timer can
// be stopped until the moment that its callback begins.
func (s *shard) fire(limit instant, quota int) (fired int) {
	var current *Timer
	defer func() {
		if current != nil {
			s.finishUnlocked(current)
			s.manager.report(recover())
		}
	}()
	s.mu.Lock()
	for fired < quota {
		t := s.begin(limit)
		if t == nil {
			break
		}
		fired++
		s.mu.Unlock()
		if s.manager.executor != nil {
			s.submit(t)
			s.mu.Lock()
			continue
		}
		current = t
		t.callback()
		current = nil
		s.mu.Lock()
		s.finish(t)
	}
	s.publish()
	s.mu.Unlock()
	return fired
}

// submit hands the callback of t to the executor. The lock must not be held.
func (s *shard) submit(t *Timer) {
	// An executor that panics may or may not have kept the task. Whichever side claims the run ends it.
	var claimed atomic.Bool
	defer func() {
		value := recover()
		if value != nil && !claimed.Swap(true) {
			s.finishUnlocked(t)
		}
		s.manager.report(value)
	}()
	s.manager.executor(func() {
		if claimed.Swap(true) {
			return
		}
		defer s.finishUnlocked(t)
		defer func() { s.manager.report(recover()) }()
		t.callback()
	})
}

func (s *shard) finishUnlocked(t *Timer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finish(t)
}

// report passes on the result of recover. It is called before the stack unwinds.
func (m *Manager) report(recovered any) {
	if recovered != nil {
		m.onPanic(recovered, debug.Stack())
	}
}
