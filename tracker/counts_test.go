//go:build refleak

package tracker_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/testenv/isolate"
	"github.com/refleak/refleak/refcnt"
	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/tracker"
)

func newCounted() *counted {
	c := new(counted)
	c.refs.Init(c) // @init
	return c
}

func visit(c *counted, fail bool) {
	c.refs.Inc() // @visit
	if fail {
		return
	}
	c.refs.Dec()
}

func peek(c *counted) {
	c.refs.Inc()
	defer c.refs.Dec()
}

func TestTheUnmatchedIncIsNamed(t *testing.T) {
	isolate.Run(t, func() {
		aside(func() {
			c := newCounted()
			for i := range 10 {
				peek(c)
				visit(c, i%5 == 0)
			}
			c.refs.Dec()
		})
		r := checkReport()
		require.Equal(t, counts{"lost visit": 2}, summarize(r))
		site := r.Sites[0]
		assert.True(t, site.Likely)
		assert.Equal(t, "*tracker_test.counted", site.Type)
		var deltas []int64
		for _, c := range site.Traces[0].History {
			deltas = append(deltas, c.Delta)
		}
		assert.ElementsMatch(t, []int64{1, 10, -10, 10, -8, -1}, deltas)
	})
}

func TestCountsFold(t *testing.T) {
	isolate.Run(t, func() {
		aside(func() {
			parent := new(counted)
			parent.refs.Init(parent) // @parent
			parent.next = newCounted()
			parent.next.parent = parent
			parent.next.handle = sharedptr.New(1, nil) // @handle

			a, b := newCounted(), newCounted()
			func() {
				a.next, b.next = b, a
				a.refs.Inc() // @a
				b.refs.Inc() // @b
			}()
			a.refs.Dec()
			b.refs.Dec()
		})
		assert.Equal(t, counts{
			"lost parent": 1, "indirect init under parent": 1, "indirect handle under parent": 1, "cycle a": 1, "cycle b": 1,
		}, checked())
	})
}

var static counted

func TestKeptAndStaticCounts(t *testing.T) {
	isolate.Run(t, func() {
		aside(func() {
			c := newCounted()
			c.next = newCounted()
			c.refs.Keep()
		})
		require.NoError(t, tracker.Check())
		static.refs.Init(&static) // @static
		assert.Equal(t, counts{"held static": 1}, checked())
		static.refs.Dec()
		assert.NoError(t, tracker.Check())
	})
}

func TestAFinalizerMayReleaseACount(t *testing.T) {
	isolate.Run(t, func() {
		for range 20 {
			aside(func() { runtime.SetFinalizer(newCounted(), func(c *counted) { c.refs.Dec() }) })
			require.NoError(t, tracker.Check())
		}
	})
}

func TestACountOverwrittenWhileLiveIsLost(t *testing.T) {
	isolate.Run(t, func() {
		c := newCounted()
		for range 1000 {
			*c = counted{}
			c.refs.Init(c) // @again
		}
		c.refs.Dec()
		assert.Equal(t, counts{"lost init": 1, "lost again": 999}, checked())
	})
}

func fan(depth int, leaf func()) {
	if depth == 0 {
		leaf()
		return
	}
	fan(depth-1, leaf)
	fan(depth-1, leaf)
}

func TestHistoryIsBounded(t *testing.T) {
	isolate.Run(t, func() {
		c := newCounted()
		fan(10, func() { peek(c) })
		visit(c, true)
		c.refs.Dec()
		r := checkReport()
		require.Equal(t, int64(1), r.Count())
		assert.LessOrEqual(t, len(r.Sites[0].Traces[0].History), 128)
		assert.Positive(t, r.Sites[0].Traces[0].Dropped)
		assert.Equal(t, "visit", mark(r.Sites[0].Frame))
	})
}

// probed looks itself up from inside Init, as another goroutine might just then.
type probed struct{ refs refcnt.Count }

func (p *probed) RefleakSize() int {
	if p.refs.TryInc() {
		reachable = append(reachable, p)
	}
	return 0
}

func TestATryIncDuringInitIsNoLoss(t *testing.T) {
	isolate.Run(t, func() {
		p := new(probed)
		for range 3 {
			p.refs.Init(p)
			for !p.refs.Dec() {
			}
		}
		assert.NoError(t, tracker.Check())
	})
}

func newFamily() *counted {
	parent := new(counted)
	parent.refs.Init(parent) // @used
	parent.next = newCounted()
	parent.next.parent = parent
	return parent
}

func TestABackPointerMakesNoCycleOfCountsThatWereUsed(t *testing.T) {
	isolate.Run(t, func() {
		aside(func() {
			parent := newFamily()
			peek(parent)
			peek(parent.next)
		})
		r := checkReport()
		assert.Equal(t, counts{"lost used": 1}, summarize(tracker.Report{Sites: r.Findings()}))
		assert.EqualValues(t, 2, r.Count())
	})
}
