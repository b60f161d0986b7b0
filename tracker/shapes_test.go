//go:build refleak

package tracker_test

import (
	"context"
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/testenv/isolate"
	"github.com/refleak/refleak/refcnt"
	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/tracker"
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

// A check may see an interface between the stores of its two words.
func TestEveryWayThatAnInterfaceTearsIsHarmless(t *testing.T) {
	isolate.Run(t, func() {
		text, ptr := "long enough to pass for the start of a type, were it one", new(int)
		values := []any{
			text, 12345678, &node{}, []sharedptr.Ptr[int]{{}}, map[int]any{1: text}, make(chan any, 1), func() { _ = ptr },
			&[4]any{text, ptr, t.Name, 1 << 30}, &[2]error{context.Canceled, context.DeadlineExceeded}, &[3][]*node{{{}}},
			&[4]*byte{unsafe.StringData(text), unsafe.StringData(text[1:]), unsafe.StringData(text[8:]), unsafe.StringData(text)},
			&[4]*int{ptr, ptr, ptr, ptr}, &[4]string{text, text}, &[2]sharedptr.Ptr[int]{}, &[2]map[int]any{},
		}
		var torn []any
		for _, v := range values {
			for _, data := range values {
				torn = append(torn, v)
				(*goruntime.Interface)(unsafe.Pointer(&torn[len(torn)-1])).Data = (*goruntime.Interface)(unsafe.Pointer(&data)).Data
			}
		}
		sharedptr.New(torn, nil).Keep()
		assert.Equal(t, tracker.Report{}, checkReport())
	})
}

// The collector aborts the program if it meets a pointer to freed memory.
func TestATornInterfaceMakesNoPointerOfANumber(t *testing.T) {
	isolate.Run(t, func() {
		var freed uintptr
		aside(func() {
			reachable = []any{make([]byte, 64<<20)}
			freed, reachable = uintptr(unsafe.Pointer(&reachable[0].([]byte)[63<<20])), nil
		})
		runtime.GC()
		var torn any = new(*node)
		(*goruntime.Interface)(unsafe.Pointer(&torn)).Data = unsafe.Pointer(&freed)
		sharedptr.New(torn, nil).Keep()
		assert.NoError(t, tracker.Check())
	})
}
