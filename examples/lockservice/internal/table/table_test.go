package table

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/tracker/leaktest"
)

const lease = time.Second

func TestMain(m *testing.M) { leaktest.Main(m) }

// withTable runs test on a fake clock, and checks that the table then empties by itself.
func withTable(t *testing.T, test func(*testing.T, *Table)) {
	leaktest.Check(t)
	synctest.Test(t, func(t *testing.T) {
		table := New(lease)
		defer table.Close()
		test(t, table)
		time.Sleep(time.Hour)
		assert.Zero(t, table.Len())
		table.mu.Lock()
		defer table.mu.Unlock()
		assert.Empty(t, table.sessions)
	})
}

func request(client byte) Request {
	return Request{Lock: "door", Client: string(client), Session: uint64(client), Sequence: 1}
}

type result struct {
	fence uint64
	err   error
}

// acquire starts an Acquire, and returns once it has ended or blocked.
func acquire(ctx context.Context, table *Table, r Request) chan result {
	done := make(chan result, 1)
	go func() {
		fence, err := table.Acquire(ctx, r)
		done <- result{fence, err}
	}()
	synctest.Wait()
	return done
}

func TestFirstComeFirstServed(t *testing.T) {
	withTable(t, func(t *testing.T, table *Table) {
		var calls []chan result
		for _, client := range []byte("abcde") {
			calls = append(calls, acquire(t.Context(), table, request(client)))
		}
		var fences []uint64
		for i, client := range []byte("abcde") {
			fences = append(fences, (<-calls[i]).fence)
			assert.Equal(t, Stat{uint64(i + 1), string(client), 4 - i}, table.Stat("door"))
			require.NoError(t, table.Release(request(client)))
		}
		assert.IsIncreasing(t, fences)
		assert.Zero(t, table.Stat("door"))
	})
}

func TestOnlyTheHolderReleases(t *testing.T) {
	withTable(t, func(t *testing.T, table *Table) {
		require.ErrorIs(t, table.Release(request('a')), ErrUnknownLock)
		acquire(t.Context(), table, request('a'))
		require.ErrorIs(t, table.Release(request('b')), ErrNotHolder)
		require.ErrorIs(t, table.Renew(request('b')), ErrNotHolder)
		assert.Equal(t, "a", table.Stat("door").Holder)
	})
}

func TestRetryDoesNotAcquireTwice(t *testing.T) {
	withTable(t, func(t *testing.T, table *Table) {
		a, b := request('a'), request('b')
		assert.Equal(t, <-acquire(t.Context(), table, a), <-acquire(t.Context(), table, a))

		broken, breakOff := context.WithCancel(t.Context())
		first := acquire(broken, table, b)
		acquire(t.Context(), table, request('c'))
		retry := acquire(t.Context(), table, b)
		breakOff()
		require.ErrorIs(t, (<-first).err, context.Canceled)
		assert.Equal(t, Stat{1, "a", 2}, table.Stat("door"))

		require.NoError(t, table.Release(a))
		require.NoError(t, table.Release(a), "a retried Release")
		require.NoError(t, (<-retry).err)
		assert.Equal(t, Stat{2, "b", 1}, table.Stat("door"), "the retry kept its place")
		require.ErrorIs(t, (<-acquire(t.Context(), table, a)).err, ErrStale)
	})
}

func TestInterruptedWaitLeavesTheQueueAndMayReturn(t *testing.T) {
	withTable(t, func(t *testing.T, table *Table) {
		acquire(t.Context(), table, request('a'))
		brief, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		require.ErrorIs(t, (<-acquire(brief, table, request('b'))).err, context.DeadlineExceeded)
		assert.Zero(t, table.Stat("door").Waiters)
		require.NoError(t, (<-acquire(t.Context(), table, request('b'))).err)
	})
}

func TestCancelAtEveryStage(t *testing.T) {
	withTable(t, func(t *testing.T, table *Table) {
		acquire(t.Context(), table, request('a'))
		waiting := acquire(t.Context(), table, request('b'))
		for _, client := range []byte("cba") {
			table.Cancel(request(client))
		}
		require.ErrorIs(t, (<-waiting).err, ErrStale)
		require.ErrorIs(t, (<-acquire(t.Context(), table, request('c'))).err, ErrStale)
		assert.Zero(t, table.Len())
	})
}

func TestLeaseRunsOutUnlessRenewed(t *testing.T) {
	withTable(t, func(t *testing.T, table *Table) {
		began := time.Now()
		acquire(t.Context(), table, request('a'))
		next := acquire(t.Context(), table, request('b'))
		time.Sleep(lease / 2)
		require.NoError(t, table.Renew(request('a')))
		require.NoError(t, (<-next).err)
		assert.Equal(t, lease*3/2, time.Since(began))
		require.ErrorIs(t, table.Release(request('a')), ErrNotHolder)
	})
}

func TestCloseEndsGrantsAndWaits(t *testing.T) {
	leaktest.Check(t)
	synctest.Test(t, func(t *testing.T) {
		table := New(lease)
		acquire(t.Context(), table, request('a'))
		waiting := acquire(t.Context(), table, request('b'))
		table.Close()
		require.ErrorIs(t, (<-waiting).err, ErrClosed)
		require.ErrorIs(t, (<-acquire(t.Context(), table, request('c'))).err, ErrClosed)
		assert.Zero(t, table.Len())
	})
}
