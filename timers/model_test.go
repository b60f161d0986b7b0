package timers

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// model drives a Manager at random, from the test and from callbacks, and
// holds every answer and every firing to what the contract allows.
type model struct {
	t       *testing.T
	manager *Manager
	random  *rand.Rand
	slack   time.Duration // how late a timer may be

	mu           sync.Mutex
	timers       []*modelTimer
	lastDeadline time.Time
	firings      int
	bursts       int
}

type modelTimer struct {
	*Timer
	state    State
	deadline time.Time
	period   time.Duration
}

func TestModel(t *testing.T) {
	seeds := uint64(24)
	if testing.Short() {
		seeds = 2
	}
	for _, tick := range []time.Duration{0, time.Nanosecond, 70 * time.Microsecond, time.Millisecond, time.Second} {
		for _, manual := range []bool{false, true} {
			t.Run(fmt.Sprintf("tick=%v,manual=%v", tick, manual), func(t *testing.T) {
				firings, bursts := 0, 0
				for seed := range seeds {
					synctest.Test(t, func(t *testing.T) {
						m := runModel(t, seed, tick, manual)
						firings, bursts = firings+m.firings, bursts+m.bursts
					})
					require.False(t, t.Failed(), "seed %d", seed)
				}
				assert.Greater(t, firings, 1000)
				assert.Equal(t, tick > 0 && !manual, bursts > 0, "whether the run met bursts")
			})
		}
	}
}

func runModel(t *testing.T, seed uint64, tick time.Duration, manual bool) *model {
	var opts []Option
	if tick != 0 {
		opts = append(opts, Wheel(tick))
	}
	if manual {
		opts = append(opts, Manual())
	}
	m := &model{t: t, manager: New(opts...), random: rand.New(rand.NewPCG(seed, 0)), slack: 2 * tick}
	if manual {
		go func() {
			for m.manager.Poll(-1) > 0 {
				continue
			}
		}()
	}
	pace := rand.New(rand.NewPCG(seed, 1))
	for range 150 {
		for range pace.IntN(1 << pace.IntN(9)) {
			m.mu.Lock()
			m.act()
			m.mu.Unlock()
			synctest.Wait() // a timer with no delay fires before the next action
		}
		time.Sleep(time.Duration(pace.Int64N(1 << pace.IntN(34))))
		synctest.Wait()
		m.audit()
	}
	var pending []*Timer
	for _, mt := range m.timers {
		if mt.state == Pending {
			pending = append(pending, mt.Timer)
		}
	}
	closed := make(map[*Timer]bool)
	for _, timer := range m.manager.Close() {
		assert.False(t, closed[timer], "Close returned a timer twice")
		closed[timer] = true
	}
	assert.Len(t, closed, len(pending))
	for _, timer := range pending {
		assert.True(t, closed[timer] && timer.State() == Stopped)
	}
	return m
}

func (m *model) delay() time.Duration {
	switch m.random.IntN(20) {
	case 0:
		return -time.Duration(m.random.Int64N(1 << 40))
	case 1:
		return math.MaxInt64 - time.Duration(m.random.IntN(3))
	default:
		return time.Duration(m.random.Int64N(1 << m.random.IntN(40)))
	}
}

func (m *model) act() {
	const maxTimers = 300
	if len(m.timers) == 0 || len(m.timers) < maxTimers && m.random.IntN(4) == 0 {
		m.create()
		return
	}
	mt := m.timers[m.random.IntN(len(m.timers))]
	switch m.random.IntN(8) {
	case 0, 1:
		m.expect(mt.Stop() == (mt.state == Pending), "Stop's result")
		if mt.state == Pending {
			mt.state = Stopped
		}
	case 2:
		m.relocate(mt)
	default:
		d := m.delay()
		if mt.period != 0 && d > 0 {
			d = max(d, time.Second)
			mt.period = d
		}
		m.expect(mt.Reset(d) == (mt.state == Pending), "Reset's result")
		mt.arm(d)
	}
}

// relocate is a Reset that met contention.
func (m *model) relocate(mt *modelTimer) {
	d := max(m.delay(), time.Second)
	if mt.period != 0 {
		mt.period = d
	}
	all := m.manager.shards.all
	s := mt.relocate(mt.lock(), &all[m.random.IntN(len(all))])
	m.expect(s.start(mt.Timer, d) == (mt.state == Pending), "a moving Reset's result")
	if s.burst.active {
		m.bursts++
	}
	s.mu.Unlock()
	mt.arm(d)
}

func (m *model) create() {
	mt := new(modelTimer)
	callback := func() { m.fired(mt) }
	d := m.delay()
	if m.random.IntN(10) == 0 {
		d = max(d, time.Second)
		mt.period, mt.Timer = d, m.manager.Every(d, callback)
	} else {
		mt.Timer = m.manager.AfterFunc(d, callback)
	}
	mt.arm(d)
	m.timers = append(m.timers, mt)
}

func (mt *modelTimer) arm(d time.Duration) {
	mt.state, mt.deadline = Pending, time.Now().Add(max(d, 0))
}

func (m *model) fired(mt *modelTimer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.firings++
	late := time.Since(mt.deadline)
	m.expect(mt.state == Pending, "a timer fired that was not pending")
	m.expect(late >= 0, "a timer fired early")
	m.expect(late <= m.slack, "a timer fired late")
	m.expect(m.lastDeadline.Sub(mt.deadline) <= m.slack, "a timer fired out of order")
	m.lastDeadline = mt.deadline
	if mt.period == 0 {
		mt.state = Fired
	} else {
		mt.deadline = mt.deadline.Add((late/mt.period + 1) * mt.period)
	}
	if m.random.IntN(3) == 0 {
		m.act()
	}
}

func (m *model) audit() {
	m.mu.Lock()
	defer m.mu.Unlock()
	pending, first := 0, time.Duration(math.MaxInt64)
	for _, mt := range m.timers {
		m.expect(mt.State() == mt.state, "State")
		if mt.state == Pending {
			pending++
			first = min(first, time.Until(mt.deadline))
		}
	}
	m.expect(first > -m.slack, "a timer is overdue")
	m.expect(m.manager.Pending() == pending, "Pending")
	// Next settles a burst, so most audits leave it out.
	if first < time.Hour && m.random.IntN(4) == 0 {
		next, ok := m.manager.Next()
		m.expect(ok && next >= first && next <= first+m.slack, "Next")
	}
}

func (m *model) expect(ok bool, what string) {
	if !ok && !m.t.Failed() {
		m.t.Helper()
		m.t.Errorf("at %v: wrong: %s", time.Duration(m.manager.now()), what)
	}
}
