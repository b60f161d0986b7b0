//go:build refleak

package tracker_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/testenv/isolate"
	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/tracker"
)

func TestWaitIdleSeesWhatAKeptObjectHasDropped(t *testing.T) {
	isolate.Run(t, func() {
		cache := newNode()
		aside(func() {
			sharedptr.New(cache, nil).Keep()
			cache.next = sharedptr.New(newNode(), nil)
		})
		require.NoError(t, tracker.WaitIdle(t.Context()))
		cache.next = sharedptr.Ptr[*node]{}
		assert.ErrorContains(t, tracker.WaitIdle(t.Context()), "lost")
	})
}
