//go:build refleak

package tracker_test

import (
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/testenv/isolate"
	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/tracker"
)

// The model has three kinds of reference, each taken on a line of its own, so
// that any wrong verdict shows: "sound" ones are always put, "doomed" ones
// never are, and "field" ones are put if their owner is destroyed.
type model struct {
	made, destroyed, destroyedTwice, dropped, fields atomic.Int64
	// exchange passes handles between goroutines.
	exchange chan sharedptr.Ptr[*item]
}

type item struct {
	mu        sync.Mutex
	field     sharedptr.Ptr[*item]
	destroyed atomic.Bool
}

func (m *model) destroy(it *item) {
	if it.destroyed.Swap(true) {
		m.destroyedTwice.Add(1)
	}
	m.destroyed.Add(1)
	m.putField(it.field)
}

func (m *model) putField(p sharedptr.Ptr[*item]) {
	if !p.IsNil() {
		m.fields.Add(-1)
		p.Put()
	}
}

func (m *model) drive(random *rand.Rand, operations int) {
	var hand [16]sharedptr.Ptr[*item]
	for range operations {
		a, b := &hand[random.IntN(len(hand))], &hand[random.IntN(len(hand))]
		switch op := random.IntN(1000); {
		case a.IsNil():
			m.made.Add(1)
			*a = sharedptr.New(new(item), m.destroy) // @sound
		case op < 300:
			p := a.Get() // @sound
			b.Put()
			*b = p
		case op < 700:
			a.Reset()
		case op < 850 && !b.IsNil():
			m.fields.Add(1)
			it, p := a.Value(), b.Get() // @field
			it.mu.Lock()
			it.field, p = p, it.field
			it.mu.Unlock()
			m.putField(p)
		case op < 995:
			select {
			case m.exchange <- *a:
				*a = sharedptr.Ptr[*item]{}
			case p := <-m.exchange:
				a.Put()
				*a = p
			}
		default:
			m.dropped.Add(1)
			a.Get() // @doomed
		}
	}
	for _, p := range hand {
		p.Put()
	}
}

// $REFLEAK_OPERATIONS makes the run longer.
func TestVerdictsMatchAModel(t *testing.T) {
	isolate.Run(t, func() {
		const workers = 8
		operations, err := strconv.Atoi(os.Getenv("REFLEAK_OPERATIONS"))
		if err != nil {
			operations = 40_000
		}
		m := &model{exchange: make(chan sharedptr.Ptr[*item], 4)}
		var running atomic.Int32
		running.Store(workers)
		for id := range uint64(workers) {
			go func() {
				m.drive(rand.New(rand.NewPCG(1, id)), operations/workers)
				running.Add(-1)
			}()
		}
		dead := func(sum counts, kind string) (n int64) {
			n = sum["lost "+kind] + sum["cycle "+kind]
			for _, root := range []string{"sound", "doomed", "field"} {
				n += sum["indirect "+kind+" under "+root]
			}
			return n
		}
		for running.Load() > 0 {
			sum := checked()
			require.Zero(t, sum["lost sound"]+sum["cycle sound"]+sum["cycle doomed"], sum)
			require.Zero(t, dead(summarize(tracker.Snapshot()), "sound"))
		}
		for len(m.exchange) > 0 {
			(<-m.exchange).Put()
		}
		sum := checked()
		t.Log(sum)
		assert.Zero(t, m.destroyedTwice.Load())
		assert.Equal(t, m.dropped.Load(), sum["lost doomed"])
		assert.Equal(t, m.fields.Load(), dead(sum, "field"))
		assert.Positive(t, sum["cycle field"])
		assert.Equal(t, m.dropped.Load()+m.fields.Load(), int64(tracker.Live()))
		// An object survives only if a reference to it does.
		assert.LessOrEqual(t, m.made.Load()-m.destroyed.Load(), int64(tracker.Live()))
	}, "GOGC=1")
}
