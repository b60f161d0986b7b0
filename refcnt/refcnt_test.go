package refcnt_test

import (
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/refcnt"
)

type count interface {
	Init(owner any)
	Inc()
	Add(n int)
	TryInc() bool
	Dec() bool
	DecAndLock(sync.Locker) bool
	Load() int
	Keep()
}

func forBoth(t *testing.T, test func(*testing.T, count)) {
	t.Run("Count", func(t *testing.T) { test(t, new(refcnt.Count)) })
	t.Run("Locked", func(t *testing.T) { test(t, new(refcnt.Locked)) })
}

func panicOf(f func()) (err error) {
	defer func() { err, _ = recover().(error) }()
	f()
	return nil
}

func TestCountIsOneWord(t *testing.T) {
	assert.Equal(t, unsafe.Sizeof(uintptr(0)), unsafe.Sizeof(refcnt.Count{}))
}

func TestLifeAndReuse(t *testing.T) {
	forBoth(t, func(t *testing.T, c count) {
		for range 2 {
			assert.False(t, c.TryInc())
			c.Init(c)
			c.Inc()
			c.Add(2)
			c.Add(0)
			assert.True(t, c.TryInc())
			c.Keep()
			for want := 5; want > 0; want-- {
				assert.Equal(t, want, c.Load())
				assert.Equal(t, want == 1, c.Dec())
			}
		}
	})
}

func TestEachMisusePanicsAndChangesNothing(t *testing.T) {
	forBoth(t, func(t *testing.T, c count) {
		var mu sync.Mutex
		assert.ErrorContains(t, panicOf(func() { c.Dec() }), "below zero")
		assert.ErrorContains(t, panicOf(func() { c.DecAndLock(&mu) }), "below zero")
		assert.True(t, mu.TryLock(), "the lock was left held")
		assert.ErrorContains(t, panicOf(c.Inc), "revival")
		assert.ErrorContains(t, panicOf(func() { c.Add(3) }), "revival")
		assert.Zero(t, c.Load())

		c.Init(nil)
		c.Keep()
		assert.ErrorContains(t, panicOf(func() { c.Init(nil) }), "Init of a live count")
		assert.ErrorContains(t, panicOf(func() { c.Add(-1) }), "negative")
		assert.ErrorContains(t, panicOf(func() { c.Add(math.MaxInt) }), "overflow")
		c.Add(math.MaxInt - 1)
		assert.ErrorContains(t, panicOf(c.Inc), "overflow")
		assert.ErrorContains(t, panicOf(func() { c.TryInc() }), "overflow")
		assert.Equal(t, math.MaxInt, c.Load())
	})
}

func TestALookUpNeverFindsADeadEntry(t *testing.T) {
	forBoth(t, func(t *testing.T, c count) {
		var mu sync.Mutex
		var present bool
		var inserted, removed atomic.Int64
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				for range 2000 {
					mu.Lock()
					if present {
						c.Inc() // panics on a dead entry
					} else {
						c.Init("entry")
						present = true
						inserted.Add(1)
					}
					mu.Unlock()
					if c.DecAndLock(&mu) {
						present = false
						removed.Add(1)
						mu.Unlock()
					}
				}
			})
		}
		wg.Wait()
		require.False(t, present)
		assert.Equal(t, inserted.Load(), removed.Load())
	})
}
