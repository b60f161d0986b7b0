//go:build refleak

package tracker_test

import (
	"context"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/internal/isolate"
	"github.com/refleak/refleak/refcnt"
	"github.com/refleak/refleak/sharedptr"
)

type slab struct {
	items [3000]struct {
		refs refcnt.Count
		slab *slab
	}
}

func TestASlabWhoseItemsPointBackCostsLinearMemory(t *testing.T) {
	isolate.Run(t, func() {
		s := new(slab)
		for i := range s.items {
			s.items[i].slab = s
			s.items[i].refs.Init(&s.items[i])
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		assert.EqualValues(t, len(s.items), checkReport().Count())
		runtime.ReadMemStats(&after)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(s.items))*10_000)
		runtime.KeepAlive(s)
	})
}

func TestAChildInAContextFoldsUnderALostParent(t *testing.T) {
	type request struct{ ctx context.Context }
	isolate.Run(t, func() {
		aside(func() {
			ctx := context.WithValue(context.Background(), request{}, sharedptr.New(1, nil)) // @child
			sharedptr.New(request{ctx}, nil)                                                 // @parent
		})
		assert.Equal(t, counts{"lost parent": 1, "indirect child under parent": 1}, checked())
	})
}
