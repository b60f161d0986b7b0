package monitor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestLongChecksAreSpacedOut(t *testing.T) {
	const second = int64(time.Second)
	listed := func(n int64) func() int64 { return func() int64 { return n } }
	var p pace
	p.record(second, time.Second, 100, false)
	assert.False(t, p.due(50*second, 10*time.Second, listed(1e6)), "a second in fifty is 2%")
	assert.True(t, p.due(101*second, 10*time.Second, listed(0)))

	p.record(second, time.Second, 100, true)
	assert.False(t, p.due(2*second, 10*time.Second, listed(1000)))
	assert.True(t, p.due(2*second, 10*time.Second, listed(1e6)), "lost references are piling up")
}

func TestASwollenHeapBringsACheckForward(t *testing.T) {
	const second, gigabyte = int64(time.Second), 1 << 30
	var p pace
	swollen := func(heap uint64) bool { return p.swollen(second, 10*time.Second, func() uint64 { return heap }) }
	assert.False(t, swollen(headroom))
	assert.True(t, swollen(gigabyte), "before the first check too")

	p.weigh(gigabyte)
	p.record(0, 0, 0, false)
	p.weigh(0)
	assert.False(t, swollen(2*gigabyte), "a burst like the last one")

	p.record(0, 0, 0, true)
	p.weigh(0)
	assert.True(t, swollen(gigabyte), "lost values are piling up")
}
