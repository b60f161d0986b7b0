package timers

import (
	"math"
	"sync"
	"time"
)

// driver is whatever sleeps until the first deadline: a runtime timer, or the
// callers of Poll. Its lock is taken after any shard's.
//
// No wake-up is missed, because a shard stores its bound before it calls aim,
// and a sleeper reads the bounds under the lock that aim takes.
type driver struct {
	mu     sync.Mutex
	target instant       // when the sleeper will wake
	alarm  *time.Timer   // calls drive
	firing bool          // drive is running, and will aim when it ends
	nudge  chan struct{} // closed to wake the pollers; nil if none has slept since
	closed bool
}

// aim makes the sleeper wake when the first shard is due.
func (m *Manager) aim() {
	d := &m.driver
	d.mu.Lock()
	defer d.mu.Unlock()
	_, due, _ := m.shards.earliest()
	switch {
	case d.firing || due == d.target:
		return
	case m.manual:
		d.wakePollers()
	case due == never:
		d.alarm.Stop()
	case d.alarm == nil:
		d.alarm = time.AfterFunc(time.Duration(due-m.now()), m.drive)
	default:
		d.alarm.Reset(time.Duration(due - m.now()))
	}
	d.target = due
}

// drive runs on the alarm's goroutine, which ends when nothing more is due.
func (m *Manager) drive() {
	if wasFiring := m.driver.setFiring(true); wasFiring {
		return // the alarm was reset just as it went off, and rang twice
	}
	// Deferred, because a callback may end the goroutine, as testing.T.Fatal does.
	defer func() {
		m.driver.setFiring(false)
		m.aim()
	}()
	m.fireDue(math.MaxInt)
}

func (d *driver) setFiring(firing bool) (was bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	was, d.firing, d.target = d.firing, firing, never
	return was
}

// Poll runs the callbacks that are due, on the calling goroutine, and returns
// how many it ran or gave to the [Executor]. If none is due it waits for one:
// for at most timeout, not at all if that is zero, and without limit if it is
// negative. [Manager.Close] ends the wait. Poll panics unless the Manager is [Manual].
func (m *Manager) Poll(timeout time.Duration) int {
	if !m.manual {
		panic("timers: Poll needs a manager made with Manual")
	}
	giveUp := never
	if timeout >= 0 {
		giveUp = m.now().add(timeout)
	}
	for {
		expired := m.now() >= giveUp
		// The quota keeps a callback that re-arms itself with no delay from holding the caller for ever.
		if fired := m.fireDue(max(m.Pending(), 1)); fired > 0 || expired || !m.sleep(giveUp) {
			return fired
		}
	}
}

// sleep waits until giveUp, the first deadline, or a change of that deadline.
// It returns false if the Manager is closed.
func (m *Manager) sleep(giveUp instant) bool {
	d := &m.driver
	d.mu.Lock()
	if d.nudge == nil {
		d.nudge = make(chan struct{})
	}
	nudge, closed, wake := d.nudge, d.closed, min(d.target, giveUp)
	d.mu.Unlock()
	if closed {
		return false
	}
	var alarm <-chan time.Time
	if wake != never {
		alarm = time.After(time.Duration(wake - m.now()))
	}
	select {
	case <-nudge:
	case <-alarm:
	}
	return true
}

func (d *driver) wakePollers() {
	if d.nudge != nil {
		close(d.nudge)
		d.nudge = nil
	}
}

func (d *driver) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	d.wakePollers()
}
