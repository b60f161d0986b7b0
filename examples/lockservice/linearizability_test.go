package lockservice_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/tracker"
)

// A change is a lock being taken or freed. A cancelled Acquire is none.
type change struct {
	lock  string
	take  bool
	fence uint64
}

type lockState struct {
	held  bool
	fence uint64 // the latest grant's
}

var fencedLocks = porcupine.Model{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byLock := make(map[string][]porcupine.Operation)
		for _, op := range history {
			lock := op.Input.(change).lock
			byLock[lock] = append(byLock[lock], op)
		}
		return slices.Collect(maps.Values(byLock))
	},
	Init: func() any { return lockState{} },
	Step: func(state, input, _ any) (bool, any) {
		s, c := state.(lockState), input.(change)
		if c.take {
			return !s.held && c.fence > s.fence, lockState{true, c.fence}
		}
		return s.held && c.fence == s.fence, lockState{false, s.fence}
	},
}

// A history orders calls by a counter, since many share an instant of the fake clock.
type history struct {
	clock            atomic.Int64
	cancelled, kills atomic.Int64

	mu  sync.Mutex
	ops []porcupine.Operation
}

func (h *history) now() int64 { return h.clock.Add(1) }

func (h *history) add(c change, called, returned int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ops = append(h.ops, porcupine.Operation{Input: c, Call: called, Return: returned})
}

func TestFiftyClientsOnTenLocksAreLinearizable(t *testing.T) {
	rounds := 40
	if testing.Short() {
		rounds = 8
	}
	var h history
	withCluster(t, func(t cluster) {
		var clients sync.WaitGroup
		for i := range uint64(50) {
			clients.Go(func() { h.play(t, i, rounds) })
		}
		clients.Wait()
		time.Sleep(2 * term)
		assert.Zero(t, t.server.Len())
		if tracker.Enabled {
			assert.Zero(t, tracker.Live())
		}
	})
	t.Logf("%d operations, %d cancellations, %d kills", len(h.ops), h.cancelled.Load(), h.kills.Load())
	assert.Greater(t, len(h.ops), 50*rounds)
	assert.Positive(t, h.cancelled.Load())
	assert.Positive(t, h.kills.Load())
	assert.True(t, porcupine.CheckOperations(fencedLocks, h.ops))
}

// play is one client, which is restarted whenever it is killed.
func (h *history) play(t cluster, seed uint64, rounds int) {
	random, name := rand.New(rand.NewPCG(seed, 0)), fmt.Sprint("client-", seed)
	// Whole steps make cancellations, kills and grants fall on the same instant.
	steps := func(n int) time.Duration { return time.Duration(random.IntN(n)) * term / 4 }
	client := t.client(name)
	for range rounds {
		lock, patience := fmt.Sprint("lock-", random.IntN(10)), time.Hour
		if random.IntN(4) == 0 {
			patience = steps(6)
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		victim, killedWaiting := client, random.IntN(30) == 0
		if killedWaiting {
			time.AfterFunc(steps(3), func() { victim.Close() })
		}
		called := h.now()
		lease, err := client.Acquire(ctx, lock)
		cancel()
		if err == nil {
			h.add(change{lock, true, lease.Fence()}, called, h.now())
		} else if !killedWaiting {
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Less(t, patience, time.Hour, "a patient client starved")
			h.cancelled.Add(1)
			continue
		}
		if !killedWaiting {
			time.Sleep(steps(6))
		}
		called = h.now()
		if killedWaiting || random.IntN(20) == 0 {
			h.kills.Add(1)
			client.Close()
			if err == nil { // the server frees it at some time from now on
				h.add(change{lock, false, lease.Fence()}, called, math.MaxInt64)
			}
			time.Sleep(term)
			client = t.client(name)
			continue
		}
		assert.NoError(t, lease.Release(t.Context()))
		h.add(change{lock, false, lease.Fence()}, called, h.now())
	}
}

func TestTheModelRejectsTwoHolders(t *testing.T) {
	var h history
	h.add(change{"door", true, 1}, 1, 2)
	h.add(change{"door", true, 2}, 3, 4)
	h.add(change{"door", false, 1}, 5, 6)
	require.False(t, porcupine.CheckOperations(fencedLocks, h.ops))
}
