//go:build refleak

package tracker_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"

	"github.com/refleak/refleak/internal/testenv/isolate"
	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/tracker"
)

func TestGoleakPasses(t *testing.T) {
	isolate.Run(t, func() {
		checked := make(chan tracker.Report, 1)
		tracker.OnLeak(func(r tracker.Report) { checked <- r })
		aside(func() { sharedptr.New(1, nil) })
		<-checked
		goleak.VerifyNone(t)
	}, "REFLEAK=interval=50ms")
}

func heapBytes() int64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryStaysFlatAndReturns(t *testing.T) {
	isolate.Run(t, func() {
		const batch, slack = 10_000, 256 << 10
		leak := func() {
			aside(func() {
				for range batch / 3 {
					sharedptr.New(&node{next: sharedptr.New(newNode(), nil)}, nil)
					newCounted()
				}
			})
			assert.Error(t, tracker.Check())
		}
		leak()
		before := heapBytes()
		for range 5 {
			leak()
		}
		assert.InDelta(t, before, heapBytes(), slack, "after leaking")

		aside(func() {
			burst := make([]sharedptr.Ptr[int], 10*batch)
			for i := range burst {
				burst[i] = sharedptr.New(i, nil)
			}
			for i := range burst {
				burst[i*7919%len(burst)].Put()
			}
		})
		assert.InDelta(t, before, heapBytes(), slack, "after a burst")
	})
}
