package sharedptr_test

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/refcnt"
	"github.com/refleak/refleak/sharedptr"
)

type call struct {
	name      string
	old, next int
}

// A history records operations on a logical clock.
type history struct {
	clock atomic.Int64
	mu    sync.Mutex
	ops   []porcupine.Operation
}

func (h *history) do(c call, f func() int) int {
	start := h.clock.Add(1)
	runtime.Gosched()
	result := f()
	end := h.clock.Add(1)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ops = append(h.ops, porcupine.Operation{Input: c, Call: start, Output: result, Return: end})
	return result
}

const clients, trials = 4, 300

func (h *history) check(t *testing.T, initial int, step func(state int, c call) (result, next int), client func(id int)) {
	var wg sync.WaitGroup
	for id := range clients {
		wg.Go(func() { client(id) })
	}
	wg.Wait()
	require.True(t, porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return initial },
		Step: func(state, input, output any) (bool, any) {
			result, next := step(state.(int), input.(call))
			return result == output.(int), next
		},
	}, h.ops), "%+v", h.ops)
}

func bit(b bool) int { return map[bool]int{true: 1}[b] }

// checkCount has client 0 give up the first reference while the others try to take more.
func checkCount(t *testing.T, first func() bool, try func() (release func() bool)) {
	var h history
	h.check(t, 1, func(n int, c call) (int, int) {
		if c.name == "try" {
			return bit(n > 0), n + bit(n > 0)
		}
		return bit(n == 1), n - 1
	}, func(id int) {
		for turn := range 3 {
			release := first
			if id > 0 || turn > 0 {
				h.do(call{name: "try"}, func() int { release = try(); return bit(release != nil) })
			}
			if release != nil {
				h.do(call{name: "release"}, func() int { return bit(release()) })
			}
		}
	})
}

func TestTryIncIsLinearizable(t *testing.T) {
	for range trials {
		var c refcnt.Count
		c.Init(nil)
		checkCount(t, c.Dec, func() func() bool {
			if c.TryInc() {
				return c.Dec
			}
			return nil
		})
	}
}

func TestWeakGetIsLinearizable(t *testing.T) {
	for range trials {
		// A Put learns that it was the last because destroy panics in it.
		p := sharedptr.New(0, func(int) { panic("last") })
		putter := func(p ptr) func() bool {
			return func() (last bool) {
				defer func() { last = recover() == "last" }()
				p.Put()
				return false
			}
		}
		weak := p.Weak()
		checkCount(t, putter(p), func() func() bool {
			if q, ok := weak.Get(); ok {
				return putter(q)
			}
			return nil
		})
	}
}

func TestSlotIsLinearizable(t *testing.T) {
	for seed := range uint64(trials) {
		var slot sharedptr.Slot[int]
		var made, destroyed atomic.Int64
		fresh := func() ptr { return sharedptr.New(int(made.Add(1)), func(int) { destroyed.Add(1) }) }
		slot.Store(fresh())
		var h history
		h.check(t, 1, func(current int, c call) (int, int) {
			switch {
			case c.name == "load":
				return current, current
			case c.name == "swap":
				return current, c.next
			case c.name == "store" || c.old == current:
				return 1, c.next
			}
			return 0, current
		}, func(id int) {
			random := rand.New(rand.NewPCG(seed, uint64(id)))
			for range 3 {
				var seen ptr
				h.do(call{name: "load"}, func() int { seen = slot.Load(); return seen.Value() })
				next := fresh()
				c := call{name: []string{"swap", "store", "compare"}[random.IntN(3)], old: seen.Value(), next: next.Value()}
				h.do(c, func() int {
					switch c.name {
					case "swap":
						old := slot.Swap(next)
						defer old.Put()
						return old.Value()
					case "store":
						slot.Store(next)
					default:
						if !slot.CompareAndSwap(seen, next) {
							next.Put()
							return 0
						}
					}
					return 1
				})
				seen.Put()
			}
		})
		slot.Store(ptr{})
		require.Equal(t, made.Load(), destroyed.Load())
	}
}
