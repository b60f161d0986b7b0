//go:build refleak

package tracker_test

import (
	"container/list"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/testenv/isolate"
	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/tracker"
)

func TestLostAndHeld(t *testing.T) {
	isolate.Run(t, func() {
		require.NoError(t, tracker.Check())
		p := sharedptr.New(1, nil) // @new
		aside(func() { p.Get() })  // @get
		assert.Equal(t, counts{"held new": 1, "held get": 1}, summarize(tracker.Snapshot()))
		assert.Empty(t, tracker.Snapshot().Findings())
		assert.Equal(t, counts{"held new": 1, "lost get": 1}, checked())
		assert.Equal(t, 2, tracker.Live())
		p.Put()
		assert.Equal(t, counts{"lost get": 1}, summarize(tracker.Snapshot()))
	})
}

func TestStaleHandlesHideNoLoss(t *testing.T) {
	isolate.Run(t, func() {
		pairs := 1_000_000
		if testing.Short() {
			pairs = 100_000
		}
		p := sharedptr.New(1, nil)
		stale := make([]sharedptr.Ptr[int], pairs)
		aside(func() {
			for i := range stale {
				stale[i] = p.Get()
				stale[i].Put()
				if i%(pairs/200) == 0 {
					p.Get() // @get
				}
			}
		})
		p.Put()
		assert.Equal(t, counts{"lost get": 200}, checked())
		runtime.KeepAlive(stale)
	})
}

func family() sharedptr.Ptr[*node] {
	parent := sharedptr.New(newNode(), nil) // @parent
	for range 1000 {
		child := sharedptr.New(&node{parent: parent.Value()}, nil) // @child
		child.Value().next = sharedptr.New(newNode(), nil)         // @grandchild
		parent.Value().children = append(parent.Value().children, child)
	}
	return parent
}

func TestDescendantsFoldUnderTheirRoot(t *testing.T) {
	descendants := func(root string) counts {
		return counts{root + " parent": 1, "indirect child under parent": 1000, "indirect grandchild under parent": 1000}
	}
	t.Run("lost", func(t *testing.T) {
		isolate.Run(t, func() {
			aside(func() { family() })
			assert.Len(t, checkReport().Findings(), 1)
			assert.Equal(t, descendants("lost"), checked())
		})
	})
	t.Run("held", func(t *testing.T) {
		isolate.Run(t, func() {
			reachable = append(reachable, family())
			assert.Equal(t, descendants("held"), checked())
		})
	})
	t.Run("object outlives the lost reference", func(t *testing.T) {
		isolate.Run(t, func() {
			aside(func() {
				parent := family()
				aside(func() { parent.Get() }) // @get
				assert.Equal(t, int64(1), checked()["lost get"])
				parent.Put()
			})
			assert.Equal(t, counts{"lost get": 1, "indirect child under get": 1000, "indirect grandchild under get": 1000}, checked())
		})
	})
}

type child = sharedptr.Ptr[int]

// Each container holds a child in its own way. They guard the layouts that the heap walk assumes.
var containers = map[string]func(child) any{
	"field":     func(c child) any { return &struct{ a, b child }{b: c} },
	"interface": func(c child) any { return c },
	"methods":   func(c child) any { return []interface{ Put() }{c} },
	"array":     func(c child) any { return [3]child{2: c} },
	"slice":     func(c child) any { return []child{{}, c} },
	"small map": func(c child) any { return map[string]child{"k": c} },
	"map key":   func(c child) any { return map[*child]bool{&c: true} },
	"large map": func(c child) any {
		m := map[int]child{}
		for i := range 5000 {
			m[i] = child{}
		}
		m[4321] = c
		return m
	},
	"large map value": func(c child) any { return map[int][40]child{1: {39: c}} },
	"channel": func(c child) any {
		ch := make(chan child, 4)
		ch <- c
		return ch
	},
	"closure":      func(c child) any { return func() { c.Put() } },
	"method value": func(c child) any { return c.Put },
	"list": func(c child) any {
		l := list.New()
		l.PushBack(c)
		return l
	},
	"sync.Map": func(c child) any {
		var m sync.Map
		for i := range 100 {
			m.Store(i, i)
		}
		m.Store("k", c)
		return &m
	},
	"atomic.Pointer": func(c child) any {
		var p atomic.Pointer[child]
		p.Store(&c)
		return &p
	},
	"atomic.Value": func(c child) any {
		var v atomic.Value
		v.Store(c)
		return &v
	},
	"Slot": func(c child) any {
		var s sharedptr.Slot[int]
		s.Store(c)
		return &s
	},
}

func TestChildrenAreFoundInEveryContainer(t *testing.T) {
	isolate.Run(t, func() {
		for name, wrap := range containers {
			kept := sharedptr.New(wrap(sharedptr.New(1, nil)), nil)
			kept.Keep()
			require.NoError(t, tracker.Check(), name)
		}
		assert.Zero(t, tracker.Live())
		aside(func() {
			for _, wrap := range containers {
				c := sharedptr.New(1, nil)  // @child
				sharedptr.New(wrap(c), nil) // @parent
			}
		})
		n := int64(len(containers))
		assert.Equal(t, counts{"lost parent": n, "indirect child under parent": n}, checked())
	})
}

func TestChildrenHiddenInAClosureFoldUnderTheRightRoot(t *testing.T) {
	isolate.Run(t, func() {
		hide := func(c child) func(int) {
			hidden := &[]child{c}
			return func(int) { (*hidden)[0].Put() }
		}
		aside(func() {
			a := sharedptr.New(1, nil) // @a
			b := sharedptr.New(2, nil) // @b
			sharedptr.New(0, hide(a))  // @first
			sharedptr.New(0, hide(b))  // @second
		})
		assert.Equal(t, counts{"lost first": 1, "lost second": 1, "indirect a under first": 1, "indirect b under second": 1}, checked())
	})
}

func TestCyclesAreReportedOnceEach(t *testing.T) {
	isolate.Run(t, func() {
		aside(func() {
			a, b, c := sharedptr.New(newNode(), nil), sharedptr.New(newNode(), nil), sharedptr.New(newNode(), nil)
			defer a.Put()
			defer b.Put()
			defer c.Put()
			a.Value().next = b.Get()                                                       // @ab
			b.Value().next = a.Get()                                                       // @ba
			c.Value().next = c.Get()                                                       // @self
			c.Value().children = append(c.Value().children, sharedptr.New(newNode(), nil)) // @tail
		})
		r := checkReport()
		assert.Equal(t, counts{"cycle ab": 1, "cycle ba": 1, "cycle self": 1, "indirect tail under self": 1}, summarize(r))
		var cycles []int
		for _, e := range report.Fold(r) {
			cycles = append(cycles, len(e.Cycle))
		}
		assert.ElementsMatch(t, []int{1, 2}, cycles)
	})
}

func TestKeep(t *testing.T) {
	isolate.Run(t, func() {
		parent := family()
		parent.Keep()
		require.NoError(t, tracker.Check())

		var slot sharedptr.Slot[int]
		slot.Keep()
		slot.Store(sharedptr.New(1, nil)) // @stored
		require.NoError(t, tracker.Check())

		out := slot.Swap(sharedptr.New(2, nil))
		aside(func() {
			parent.Get() // @get
			parent.Value().children[0].Value().next = sharedptr.Ptr[*node]{}
		})
		assert.Equal(t, counts{"held stored": 1, "lost get": 1, "lost grandchild": 1}, checked())
		out.Put()
	})
}

func TestAWeakReferenceOwnsNothing(t *testing.T) {
	isolate.Run(t, func() {
		p := sharedptr.New(&node{next: sharedptr.New(newNode(), nil)}, func(n *node) { n.next.Put() }) // @new
		sharedptr.New(p.Weak(), nil).Keep()
		assert.Equal(t, counts{"held new": 1, "indirect new under new": 1}, checked())
		p.Put()
	})
}

// The walk reads a kept object while its owner changes it. It must neither crash nor race.
func TestCheckWhileContainersChange(t *testing.T) {
	isolate.Run(t, func() {
		type cache struct {
			m map[int]any
			s []child
			v any
		}
		c := new(cache)
		sharedptr.New(c, nil).Keep()
		var stop atomic.Bool
		var wg sync.WaitGroup
		wg.Go(func() {
			values := []any{"text", &node{}, 12345678, make([]child, 100), map[int]any{1: c}, [64]uintptr{1, 2, 3}, func() { _ = c }}
			for i := 0; !stop.Load(); i++ {
				if i%3000 == 0 {
					c.m = map[int]any{}
				}
				c.m[i], c.v, c.s = fmt.Sprint(i), values[i%len(values)], make([]child, 1+i%2*500)
			}
		})
		for range 60 {
			require.NoError(t, tracker.Check())
		}
		stop.Store(true)
		wg.Wait()
	})
}
