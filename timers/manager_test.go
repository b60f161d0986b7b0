package timers_test

import (
	"bytes"
	"context"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/refleak/refleak/timers"
)

const ms = time.Millisecond

var queues = map[string][]timers.Option{"ordered": nil, "wheel": {timers.Wheel(ms)}}

// onBothQueues runs test on a fake clock. Delays of whole ticks are exact on both queues.
func onBothQueues(t *testing.T, test func(*testing.T, *timers.Manager), opts ...timers.Option) {
	for name, queue := range queues {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := timers.New(append(queue, opts...)...)
				defer m.Close()
				test(t, m)
			})
		})
	}
}

// stopwatch records when its lap method is called.
type stopwatch struct {
	began time.Time
	mu    sync.Mutex
	laps  []time.Duration
}

func newStopwatch() *stopwatch { return &stopwatch{began: time.Now()} }

func (s *stopwatch) lap() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.laps = append(s.laps, time.Since(s.began))
}

// after lets d pass, and returns the laps so far in milliseconds.
func (s *stopwatch) after(d time.Duration) []float64 {
	time.Sleep(d)
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	var laps []float64
	for _, lap := range s.laps {
		laps = append(laps, float64(lap)/float64(ms))
	}
	return laps
}

func nothing() {}

func onGoroutines() timers.Option { return timers.Executor(func(task func()) { go task() }) }

func TestCallbacksRunInDeadlineOrder(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		var order, want []int
		for i := range 500 {
			want = append(want, i)
			rank := i * 7 % 500
			done := make(chan struct{})
			go func() { // from many goroutines, and so on many shards
				m.AfterFunc(time.Duration(rank+1)*37*ms, func() { order = append(order, rank) })
				close(done)
			}()
			<-done
		}
		time.Sleep(time.Hour)
		assert.Equal(t, 500, m.Poll(0))
		assert.Equal(t, want, order)
	}, timers.Manual())
}

func TestEqualDeadlinesKeepTheirOrderOnTheOrderedQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := timers.New(timers.Manual())
		var order []int
		for i := range 100 {
			m.AfterFunc(ms, func() { order = append(order, i) })
		}
		require.Equal(t, 100, m.Poll(-1))
		assert.IsIncreasing(t, order)
	})
}

func TestEveryKeepsItsRateAndSkipsMissedTicks(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		watch, work := newStopwatch(), []time.Duration{3 * ms, 25 * ms, 0, 0}
		m.Every(10*ms, func() {
			watch.lap()
			time.Sleep(work[0])
			work = work[1:]
		})
		assert.Equal(t, []float64{10, 20, 50, 60}, watch.after(65*ms))
	})
}

func TestEveryDoesNotDriftBetweenTicks(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		watch := newStopwatch()
		m.Every(2500*time.Microsecond, watch.lap)
		assert.Len(t, watch.after(time.Second), 400)
	})
}

func TestFixedDelay(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		watch := newStopwatch()
		m.Every(10*ms, func() { watch.lap(); time.Sleep(3 * ms) })
		assert.Equal(t, []float64{10, 23, 36}, watch.after(40*ms))
	}, timers.FixedDelay())
}

func TestPeriodicTimerObeysItsOwnCallback(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		watch, self := newStopwatch(), make(chan *timers.Timer, 1)
		calls := 0
		self <- m.Every(10*ms, func() {
			timer := <-self
			self <- timer
			watch.lap()
			switch calls++; calls {
			case 1:
				assert.True(t, timer.Reset(25*ms))
			case 3:
				assert.True(t, timer.Stop())
			}
		})
		assert.Equal(t, []float64{10, 35, 60}, watch.after(time.Second))
		assert.Zero(t, m.Pending())
	})
}

func TestPanicGoesToTheHandlerAndTimersGoOn(t *testing.T) {
	for name, opts := range map[string][]timers.Option{"inline": nil, "executor": {onGoroutines()}} {
		var panics atomic.Int32
		handler := timers.OnPanic(func(value any, stack []byte) {
			assert.Equal(t, "boom", value)
			assert.Contains(t, string(stack), "timers_test.explode")
			panics.Add(1)
		})
		t.Run(name, func(t *testing.T) {
			onBothQueues(t, func(t *testing.T, m *timers.Manager) {
				watch := newStopwatch()
				m.Every(ms, explode)
				m.AfterFunc(2*ms, watch.lap)
				assert.Equal(t, []float64{2}, watch.after(3*ms))
				assert.EqualValues(t, 3, panics.Swap(0))
			}, append(opts, handler)...)
		})
	}
}

func explode() { panic("boom") }

func TestPanicIsLoggedByDefault(t *testing.T) {
	var logged bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&logged, nil)))
	m := timers.New(timers.Manual())
	m.AfterFunc(0, explode)
	assert.Equal(t, 1, m.Poll(0))
	assert.Contains(t, logged.String(), "panic=boom")
	assert.Contains(t, logged.String(), "timers_test.explode")
}

func TestPanickingExecutorLosesOnlyThatRun(t *testing.T) {
	var panics atomic.Int32
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		timer := m.Every(ms, nothing)
		newStopwatch().after(3 * ms)
		stopped, err := timer.StopWait(t.Context())
		require.NoError(t, err)
		assert.True(t, stopped)
		assert.EqualValues(t, 3, panics.Swap(0))
	}, timers.Executor(func(func()) { explode() }), timers.OnPanic(func(any, []byte) { panics.Add(1) }))
}

func TestCallbackMayEndItsGoroutine(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		watch := newStopwatch()
		m.AfterFunc(ms, runtime.Goexit)
		m.AfterFunc(ms, watch.lap)
		assert.Equal(t, []float64{1}, watch.after(ms))
	})
}

func TestExecutorKeepsSlowCallbacksFromOthersAndFromThemselves(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		slow, quick := newStopwatch(), newStopwatch()
		m.Every(10*ms, func() { slow.lap(); time.Sleep(15 * ms) })
		m.AfterFunc(12*ms, quick.lap)
		assert.Equal(t, []float64{10, 30}, slow.after(48*ms))
		assert.Equal(t, []float64{12}, quick.after(0))
	}, onGoroutines())
}

func TestPoll(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		watch := newStopwatch()
		poll := func(timeout time.Duration) int { defer watch.lap(); return m.Poll(timeout) }
		m.AfterFunc(10*ms, nothing)
		assert.Equal(t, 0, poll(0))
		assert.Equal(t, 0, poll(4*ms))
		assert.Equal(t, 1, poll(time.Hour))
		time.AfterFunc(5*ms, func() { m.AfterFunc(5*ms, nothing) })
		assert.Equal(t, 1, poll(-1))
		time.AfterFunc(5*ms, func() { m.Close() })
		assert.Equal(t, 0, poll(-1))
		assert.Equal(t, 0, poll(-1))
		assert.Equal(t, []float64{0, 4, 10, 20, 25, 25}, watch.after(0))
	}, timers.Manual())
}

func TestPollReturnsThoughACallbackRearmsItself(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		var timer *timers.Timer
		timer = m.AfterFunc(0, func() { timer.Reset(0) })
		other := m.AfterFunc(0, nothing)
		assert.Equal(t, 2, m.Poll(0))
		assert.Equal(t, timers.Fired, other.State())
	}, timers.Manual())
}

func TestSecondPollerSleepsWhileTheFirstIsInACallback(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		m.AfterFunc(0, func() { time.Sleep(ms) })
		go m.Poll(0)
		synctest.Wait()
		assert.Zero(t, m.Poll(2*ms))
	}, timers.Manual())
}

func TestNext(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		_, ok := m.Next()
		assert.False(t, ok)
		first := m.AfterFunc(time.Hour, nothing)
		m.AfterFunc(time.Hour+ms, nothing)
		first.Stop()
		next, _ := m.Next()
		assert.Equal(t, time.Hour+ms, next)
		time.Sleep(2 * time.Hour)
		next, ok = m.Next()
		assert.True(t, ok)
		assert.Zero(t, next)
	}, timers.Manual())
}

func TestCloseReturnsPendingTimersAndRefusesMore(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		watch := newStopwatch()
		late, fired, periodic := m.AfterFunc(time.Hour, watch.lap), m.AfterFunc(ms, watch.lap), m.Every(time.Minute, watch.lap)
		m.AfterFunc(time.Second, watch.lap).Stop()
		watch.after(ms)
		unfired := m.Close()
		require.Len(t, unfired, 2)
		assert.Same(t, periodic, unfired[0])
		assert.Same(t, late, unfired[1])
		assert.Equal(t, "stopped fired", late.State().String()+" "+fired.State().String())
		require.NoError(t, late.Err())

		assert.False(t, late.Reset(ms))
		for _, refused := range []*timers.Timer{late, m.AfterFunc(ms, watch.lap), m.Every(ms, watch.lap)} {
			require.ErrorIs(t, refused.Err(), timers.ErrClosed)
			assert.Equal(t, timers.Stopped, refused.State())
		}
		assert.Empty(t, m.Close())
		assert.Equal(t, []float64{1}, watch.after(2*time.Hour))
	})
}

func TestMaxPending(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		watch := newStopwatch()
		admitted, refused := m.AfterFunc(ms, watch.lap), m.AfterFunc(ms, watch.lap)
		require.ErrorIs(t, refused.Err(), timers.ErrFull)
		assert.True(t, admitted.Reset(2*ms), "a pending timer keeps its place")
		assert.Equal(t, []float64{2}, watch.after(2*ms))
		refused.Reset(ms)
		require.NoError(t, refused.Err())
		assert.Equal(t, []float64{2, 3}, watch.after(ms))
	}, timers.MaxPending(1))
}

func TestStopWait(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		watch, self := newStopwatch(), make(chan *timers.Timer, 1)
		timer := m.AfterFunc(ms, func() {
			time.Sleep(10 * ms)
			(<-self).Reset(0)
		})
		self <- timer
		watch.after(ms)

		impatient, cancel := context.WithTimeout(t.Context(), 2*ms)
		defer cancel()
		_, err := timer.StopWait(impatient)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		watch.lap()
		stopped, err := timer.StopWait(t.Context())
		require.NoError(t, err)
		watch.lap()
		assert.False(t, stopped)
		assert.Equal(t, timers.Stopped, timer.State(), "the callback's Reset is undone")
		assert.Equal(t, []float64{3, 11}, watch.after(0))
	})
}

func TestStopWaitWaitsForEveryOverlappingRun(t *testing.T) {
	onBothQueues(t, func(t *testing.T, m *timers.Manager) {
		watch := newStopwatch()
		timer := m.AfterFunc(ms, func() { time.Sleep(10 * ms) })
		for range 3 {
			watch.after(ms)
			timer.Reset(ms)
		}
		stopped, err := timer.StopWait(t.Context())
		require.NoError(t, err)
		assert.True(t, stopped)
		assert.Equal(t, 13*ms, time.Since(watch.began))
	}, onGoroutines())
}

func TestMisuseIsRefusedAtTheCall(t *testing.T) {
	m := timers.New()
	assert.PanicsWithValue(t, "timers: nil callback", func() { m.AfterFunc(ms, nil) })
	assert.PanicsWithValue(t, "timers: Every needs a positive period", func() { m.Every(0, nothing) })
	assert.PanicsWithValue(t, "timers: Poll needs a manager made with Manual", func() { m.Poll(0) })
	assert.PanicsWithValue(t, "timers: Wheel needs a positive tick", func() { timers.Wheel(0) })
	assert.PanicsWithValue(t, "timers: MaxPending needs a positive cap", func() { timers.MaxPending(0) })
}

func TestIdleManagerHoldsNoGoroutine(t *testing.T) {
	for _, queue := range queues {
		m := timers.New(queue...)
		m.Every(time.Hour, nothing)
		fired := make(chan struct{})
		m.AfterFunc(ms, func() { close(fired) })
		<-fired
		goleak.VerifyNone(t)
		m.Close()
	}
}

func TestReusingATimerDoesNotAllocate(t *testing.T) {
	for name, queue := range queues {
		m := timers.New(queue...)
		timer := m.AfterFunc(time.Hour, nothing)
		assert.Zero(t, testing.AllocsPerRun(1000, func() { timer.Stop(); timer.Reset(time.Hour) }), name)
		m.Close()
	}
}
