package timers_test

import (
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/timers"
)

// The tests in this file are faults that other timer libraries have had.

func TestHugeDelayDoesNotOverflow(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		watch := newStopwatch()
		time.Sleep(time.Hour)
		m.AfterFunc(math.MaxInt64, watch.lap)
		m.Every(math.MaxInt64, watch.lap)
		assert.Empty(t, watch.after(100*365*24*time.Hour))
		assert.Equal(t, 2, m.Pending())
	})
}

func TestNegativeDelayFiresAtOnce(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		watch := newStopwatch()
		time.Sleep(ms / 2)
		for _, d := range []time.Duration{0, -1, -time.Hour, math.MinInt64} {
			m.AfterFunc(d, watch.lap)
		}
		assert.Equal(t, []float64{0.5, 0.5, 0.5, 0.5}, watch.after(0))
	})
}

// The fake clock moves only while Poll sleeps, so a Poll that spun would never return.
func TestTinySleepDoesNotSpin(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		assert.Zero(t, m.Poll(time.Nanosecond))
		m.AfterFunc(time.Nanosecond, nothing)
		assert.Equal(t, 1, m.Poll(-1))
	}, timers.Manual())
}

func TestStopInTheDueTickKeepsTheCount(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		var pair [2]*timers.Timer
		for i := range pair {
			pair[i] = m.AfterFunc(ms, func() {
				assert.False(t, pair[i].Stop())
				assert.True(t, pair[1-i].Stop())
			})
		}
		assert.Equal(t, 1, m.Poll(-1))
		assert.Zero(t, m.Pending())
	}, timers.Manual())
}

func TestCloseFromACallback(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		unfired := make(chan []*timers.Timer, 2)
		m.Every(ms, func() { unfired <- m.Close() })
		m.AfterFunc(2*ms, func() { t.Error("fired after Close") })
		time.Sleep(time.Second)
		assert.Len(t, unfired, 1)
		assert.Len(t, <-unfired, 2)
		assert.Zero(t, m.Pending())
	})
}

func TestMovedTimerStopsAndFiresOnTime(t *testing.T) {
	for _, ticks := range []time.Duration{1, 63, 64, 65, 4095, 4096, 4097, 262144} {
		onBothQueues(t, func(t *testing.T, m *timers.Manager) {
			watch := newStopwatch()
			kept, stopped := m.AfterFunc(4100*ms, watch.lap), m.AfterFunc(4100*ms, watch.lap)
			m.AfterFunc(4097*ms, nothing) // makes the wheel move the others down a level
			watch.after(4098 * ms)
			assert.True(t, kept.Reset(ticks*ms))
			assert.True(t, stopped.Reset(ticks*ms))
			assert.True(t, stopped.Stop())
			assert.Equal(t, []float64{4098 + float64(ticks)}, watch.after(time.Hour))
		})
	}
}

func TestEarlierDeadlineWakesTheSleeper(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		watch := newStopwatch()
		m.AfterFunc(time.Hour, nothing)
		synctest.Wait()
		m.AfterFunc(ms, watch.lap)
		assert.Equal(t, []float64{1}, watch.after(ms))
	})
}

// On the real clock, goroutines fight over the same timers. A missed wake-up hangs the test.
func TestEveryStartEndsInOneFiringOrOneStop(t *testing.T) {
	for name, opts := range map[string][]timers.Option{
		"ordered":  nil,
		"wheel":    {timers.Wheel(ms)},
		"executor": {timers.Wheel(ms), onGoroutines()},
		"manual":   {timers.Wheel(ms), timers.Manual()},
	} {
		t.Run(name, func(t *testing.T) {
			m := timers.New(opts...)
			defer m.Close()
			if name == "manual" {
				go func() {
					for m.Poll(-1) > 0 {
						continue
					}
				}()
			}
			var owed atomic.Int64
			shared := make([]*timers.Timer, 200)
			for i := range shared {
				owed.Add(1)
				shared[i] = m.AfterFunc(ms, func() { owed.Add(-1) })
			}
			var workers sync.WaitGroup
			for range 8 {
				workers.Go(func() {
					for range 20_000 {
						timer := shared[rand.N(len(shared))]
						if rand.N(4) == 0 {
							if timer.Stop() {
								owed.Add(-1)
							}
						} else if !timer.Reset(rand.N(3*ms) - ms/2) {
							owed.Add(1)
						}
					}
				})
			}
			workers.Wait()
			for m.Pending() > 0 {
				time.Sleep(ms)
			}
			for _, timer := range shared {
				stopped, err := timer.StopWait(t.Context())
				assert.False(t, stopped)
				assert.NoError(t, err)
			}
			assert.Zero(t, owed.Load())
		})
	}
}

func TestNeverEarlyOnTheRealClock(t *testing.T) {
	for _, queue := range queues {
		m := timers.New(queue...)
		var fired sync.WaitGroup
		var early atomic.Int32
		for range 20_000 {
			fired.Add(1)
			delay := rand.N(5 * ms)
			deadline := time.Now().Add(delay)
			m.AfterFunc(delay, func() {
				if time.Now().Before(deadline) {
					early.Add(1)
				}
				fired.Done()
			})
		}
		fired.Wait()
		assert.Zero(t, early.Load())
	}
}
