package goruntime

import (
	"os"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/testenv/isolate"
)

func TestInBubble(t *testing.T) {
	assert.False(t, InBubble())
	synctest.Test(t, func(t *testing.T) { assert.True(t, InBubble()) })
}

func TestOnlyChannelsAndLocksCountAsSleep(t *testing.T) {
	isolate.Run(t, func() {
		settle := func() {
			for !OthersAsleep() {
				time.Sleep(time.Millisecond)
			}
		}
		staysAwake := func(what string) {
			for range 20 {
				time.Sleep(time.Millisecond)
				assert.False(t, OthersAsleep(), what)
			}
		}
		var mu sync.Mutex
		mu.Lock()
		go mu.Lock()
		go func() { select {} }()
		settle()

		r, w, err := os.Pipe()
		require.NoError(t, err)
		go func() { _, _ = r.Read(make([]byte, 1)) }()
		staysAwake("a read")
		require.NoError(t, w.Close())
		settle()
		runtime.KeepAlive(r)

		go time.Sleep(time.Hour)
		staysAwake("a sleep")
	})
}
