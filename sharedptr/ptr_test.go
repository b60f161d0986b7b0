package sharedptr_test

import (
	"reflect"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/tracker"
)

type ptr = sharedptr.Ptr[int]

func TestShape(t *testing.T) {
	assert.Equal(t, unsafe.Sizeof(uintptr(0)), unsafe.Sizeof(ptr{}))
	assert.False(t, reflect.TypeFor[ptr]().Comparable())
	assert.True(t, reflect.TypeFor[sharedptr.Weak[func()]]().Comparable())
}

func TestNil(t *testing.T) {
	var p ptr
	p.Put()
	p.Keep()
	p.Reset()
	assert.True(t, p.IsNil())
	assert.True(t, p.Get().IsNil())
	assert.True(t, p.Same(ptr{}))
	assert.Zero(t, p.Count())
	assert.Equal(t, sharedptr.Weak[int]{}, p.Weak())
	assert.PanicsWithError(t, "refleak: Value of a nil Ptr", func() { p.Value() })
	_, ok := p.Weak().Get()
	assert.False(t, ok)
}

func TestLastPutDestroysOnce(t *testing.T) {
	var destroyed []int
	p := sharedptr.New(7, func(v int) { destroyed = append(destroyed, v) })
	q, other := p.Get(), sharedptr.New(7, nil)
	defer other.Put()
	assert.Equal(t, 2, p.Count())
	assert.True(t, p.Same(q))
	assert.False(t, p.Same(other))
	assert.True(t, p.Weak() == q.Weak())

	p.Reset()
	p.Reset()
	assert.Empty(t, destroyed)
	assert.Equal(t, 7, q.Value())
	weak := q.Weak()
	q.Put()
	assert.Equal(t, []int{7}, destroyed)

	_, ok := weak.Get()
	assert.False(t, ok)
	assert.Panics(t, func() { q.Value() })
	assert.Panics(t, func() { q.Get() })
	assert.Panics(t, q.Put)
	assert.Equal(t, []int{7}, destroyed)
}

func TestGetAndPutAllocate(t *testing.T) {
	p := sharedptr.New(1, nil)
	defer p.Put()
	want := map[bool]float64{false: 0, true: 1}[tracker.Enabled]
	assert.Equal(t, want, testing.AllocsPerRun(1000, func() { p.Get().Put() }))
}

func TestSlotOwnership(t *testing.T) {
	var slot sharedptr.Slot[int]
	var destroyed []int
	version := func(n int) ptr {
		return sharedptr.New(n, func(n int) {
			slot.Load().Put() // would deadlock under the Slot's lock
			destroyed = append(destroyed, n)
		})
	}
	assert.True(t, slot.Load().IsNil())
	assert.True(t, slot.CompareAndSwap(ptr{}, version(1)))
	slot.Store(version(2))
	assert.Equal(t, []int{1}, destroyed)

	two, four := slot.Swap(version(3)), version(4)
	assert.False(t, slot.CompareAndSwap(two, four))
	two.Put()
	three := slot.Load()
	assert.True(t, slot.CompareAndSwap(three, four))
	assert.Equal(t, 1, three.Count())
	three.Put()
	slot.Store(ptr{})
	assert.Equal(t, []int{1, 2, 3, 4}, destroyed)
}
