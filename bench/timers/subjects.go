package main

import (
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server/thw"
	"github.com/zeromicro/go-zero/core/collection"

	"github.com/refleak/refleak/timers"
)

// tick is the resolution of every wheel.
const tick = time.Millisecond

// A subject is a timer library, holding numbered timers that share one callback.
// Calls for different numbers may run at the same time.
type subject interface {
	start(i int, d time.Duration) // a new timer
	stop(i int)
	rearm(i int, d time.Duration) // a stopped timer
	reset(i int, d time.Duration) // a pending timer
	close()
}

type library struct {
	name string
	open func(size int, callback func()) subject
}

var (
	wheel   = library{"wheel", openManager(timers.Wheel(tick))}
	ordered = library{"ordered queue", openManager()}
	stdlib  = library{"time.AfterFunc", openStdlib}
	peers   = []library{stdlib, {"nats thw", openNATS}, {"go-zero", openGoZero}}
)

type manager struct {
	*timers.Manager
	timers   []*timers.Timer
	callback func()
}

func openManager(opts ...timers.Option) func(int, func()) subject {
	return func(size int, callback func()) subject {
		return &manager{timers.New(opts...), make([]*timers.Timer, size), callback}
	}
}

func (m *manager) start(i int, d time.Duration) { m.timers[i] = m.AfterFunc(d, m.callback) }
func (m *manager) stop(i int)                   { m.timers[i].Stop() }
func (m *manager) rearm(i int, d time.Duration) { m.timers[i].Reset(d) }
func (m *manager) reset(i int, d time.Duration) { m.timers[i].Reset(d) }
func (m *manager) close()                       { m.Close() }

type runtimeTimers struct {
	timers   []*time.Timer
	callback func()
}

func openStdlib(size int, callback func()) subject {
	return &runtimeTimers{make([]*time.Timer, size), callback}
}

func (r *runtimeTimers) start(i int, d time.Duration) { r.timers[i] = time.AfterFunc(d, r.callback) }
func (r *runtimeTimers) stop(i int)                   { r.timers[i].Stop() }
func (r *runtimeTimers) rearm(i int, d time.Duration) { r.timers[i].Reset(d) }
func (r *runtimeTimers) reset(i int, d time.Duration) { r.timers[i].Reset(d) }

func (r *runtimeTimers) close() {
	for _, t := range r.timers {
		if t != nil {
			t.Stop()
		}
	}
}

// natsWheel gives thw what it leaves to its user: a lock, a clock, a memory of
// each deadline, and something to drive it.
type natsWheel struct {
	mu        sync.Mutex
	wheel     *thw.HashWheel
	deadlines []int64
	epoch     time.Time
	closed    chan struct{}
}

func openNATS(size int, callback func()) subject {
	n := &natsWheel{wheel: thw.NewHashWheel(), deadlines: make([]int64, size), epoch: time.Now(), closed: make(chan struct{})}
	go func() {
		for ticks := time.Tick(tick); ; {
			select {
			case <-n.closed:
				return
			case <-ticks:
				n.mu.Lock()
				n.wheel.ExpireTasks(func(uint64, int64) bool { callback(); return true })
				n.mu.Unlock()
			}
		}
	}()
	return n
}

// after takes one clock reading, where time.Now would take two.
func (n *natsWheel) after(d time.Duration) int64 {
	return n.epoch.UnixNano() + int64(time.Since(n.epoch)+d)
}

func (n *natsWheel) start(i int, d time.Duration) {
	n.deadlines[i] = n.after(d)
	n.mu.Lock()
	must(n.wheel.Add(uint64(i), n.deadlines[i]))
	n.mu.Unlock()
}

func (n *natsWheel) stop(i int) {
	n.mu.Lock()
	must(n.wheel.Remove(uint64(i), n.deadlines[i]))
	n.mu.Unlock()
}

func (n *natsWheel) reset(i int, d time.Duration) {
	old := n.deadlines[i]
	n.deadlines[i] = n.after(d)
	n.mu.Lock()
	must(n.wheel.Update(uint64(i), old, n.deadlines[i]))
	n.mu.Unlock()
}

func (n *natsWheel) rearm(i int, d time.Duration) { n.start(i, d) }
func (n *natsWheel) close()                       { close(n.closed) }

type goZero struct{ *collection.TimingWheel }

func openGoZero(_ int, callback func()) subject {
	const slots = 4096
	w, err := collection.NewTimingWheel(tick, slots, func(_, _ any) { callback() })
	must(err)
	return goZero{w}
}

func (g goZero) start(i int, d time.Duration) { must(g.SetTimer(i, nil, d)) }
func (g goZero) stop(i int)                   { must(g.RemoveTimer(i)) }
func (g goZero) rearm(i int, d time.Duration) { g.start(i, d) }
func (g goZero) reset(i int, d time.Duration) { must(g.MoveTimer(i, d)) }
func (g goZero) close()                       { g.Stop() }

func must(err error) {
	if err != nil {
		panic(err)
	}
}
