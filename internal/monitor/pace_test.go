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
