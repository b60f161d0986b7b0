//go:build linux && (amd64 || arm64) && !race

package sanitizer

import (
	"bytes"
	"compress/gzip"
	"io"
	"math/rand/v2"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These tests run on the ordinary runtime, where nothing calls the checks. The command's script sanitize has the rest.

func TestShadowHasEachByte(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	memory, want := make([]byte, 20000), make([]bool, 20000)
	defer span{unsafe.Pointer(&memory[0]), uintptr(len(memory))}.unmark()
	for range 300 {
		from := random.IntN(len(memory))
		n, marked := min(random.IntN(1<<random.IntN(15)), len(memory)-from), random.IntN(2) == 0
		if s := (span{unsafe.Pointer(&memory[from]), uintptr(n)}); marked {
			s.mark()
		} else {
			s.unmark()
		}
		for i := range memory {
			if from <= i && i < from+n {
				want[i] = marked
			}
			if isMarked(unsafe.Pointer(&memory[i])) != want[i] {
				t.Fatalf("byte %d is wrong after painting %d from %d", i, n, from)
			}
		}
	}
}

func hold4MiB(t *testing.T) {
	t.Helper()
	budget = 4 << 20
	running.Store(true)
	t.Cleanup(Stop)
}

func TestObjectsLeaveInOrderAndUnmarked(t *testing.T) {
	hold4MiB(t)
	var pools [2]sync.Pool
	var all []*bytes.Buffer
	for i := range 200 {
		b := bytes.NewBuffer(make([]byte, 10))
		all = append(all, b)
		pool, older := put(&pools[i%2], b)
		require.True(t, isMarked(unsafe.Pointer(b)) && isMarked(unsafe.Pointer(&b.Bytes()[9])))
		if at := i - int(maxLength()); at < 0 {
			require.Nil(t, older)
		} else {
			require.Same(t, all[at], older)
			require.Same(t, &pools[at%2], pool)
			require.False(t, isMarked(unsafe.Pointer(all[at])) || isMarked(unsafe.Pointer(&all[at].Bytes()[9])))
		}
	}
}

func TestAPoolThatIsReplacedGetsNoOldObjects(t *testing.T) {
	hold4MiB(t)
	var pool sync.Pool
	for range maxLength() {
		put(&pool, new([5]int))
	}
	pool = sync.Pool{New: func() any { return new([6]int) }}
	_, older := put(&pool, new([5]int))
	assert.Nil(t, older)
}

func TestExpectedReuseIsWatchedUntilTheNextGet(t *testing.T) {
	hold4MiB(t)
	defer ExpectReuse()()
	var pool sync.Pool
	object := new([7]int)
	_, same := put(&pool, object)
	require.Same(t, object, same)
	assert.True(t, isMarked(unsafe.Pointer(object)))
	got(&pool, object)
	assert.False(t, isMarked(unsafe.Pointer(object)))
}

func TestTheBudgetCoversWhatObjectsLeadTo(t *testing.T) {
	hold4MiB(t)
	var pool sync.Pool
	held := 0
	for range 10 {
		w := gzip.NewWriter(io.Discard)
		_, _ = w.Write([]byte("it allocates its tables now"))
		if _, older := put(&pool, w); older == nil {
			held++
		}
	}
	assert.LessOrEqual(t, held, 4)
}

func TestTypesShareTheBudget(t *testing.T) {
	hold4MiB(t)
	const size = 100 << 10
	var pool sync.Pool
	for range 10 {
		for _, object := range []any{new([size]byte), new([size]int8), new([size]bool), new([size / 2]int16), new([size / 4]int32), make([]byte, size)} {
			put(&pool, object)
			require.LessOrEqual(t, totalCost.Load(), budget/2)
		}
	}
	assert.Greater(t, totalCost.Load(), budget/4)
}

func TestAnObjectLastsUntilTheSecondCollection(t *testing.T) {
	hold4MiB(t)
	object := new([3]int)
	put(new(sync.Pool), object)
	Collecting()
	assert.True(t, isMarked(unsafe.Pointer(object)))
	Collecting()
	assert.False(t, isMarked(unsafe.Pointer(object)))
}

func TestValuesWithNoMemoryPassThrough(t *testing.T) {
	hold4MiB(t)
	for _, object := range []any{1, "text", new(struct{}), []byte{}, (*int)(nil), struct{ p *int }{new(int)}} {
		_, same := put(new(sync.Pool), object)
		assert.Equal(t, object, same)
	}
}
