package asserts

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/sharedptr"
)

func open(n int) (sharedptr.Ptr[int], error) {
	if n < 0 {
		return sharedptr.Ptr[int]{}, errors.New("negative")
	}
	return sharedptr.New(100/n, nil), nil
}

func expectsAnError(t *testing.T) {
	_, err := open(-1)
	assert.Error(t, err)
}

func expectsNoError(t *testing.T) {
	_, err := open(1) // want `discarded`
	assert.NoError(t, err)
}

func expectsNil(t *testing.T, slot *sharedptr.Slot[int]) {
	assert.True(t, slot.Load().IsNil())
}

func expectsNotNil(t *testing.T, slot *sharedptr.Slot[int]) {
	assert.False(t, slot.Load().IsNil()) // want `never put`
}

func expectsAPanic(t *testing.T) {
	assert.Panics(t, func() { _, _ = open(0) })
}

func expectsNoPanic(t *testing.T) {
	assert.NotPanics(t, func() { _, _ = open(1) }) // want `discarded`
}

func goesOnWithoutError(t *testing.T) {
	if p, err := open(1); assert.NoError(t, err) {
		p.Put()
	}
}

func goesOnAndForgets(t *testing.T) {
	if p, err := open(1); assert.NoError(t, err) { // want `p, from open, is never put`
		t.Log(p.Value())
	}
}

func expectsASwap(t *testing.T, slot *sharedptr.Slot[int], old sharedptr.Ptr[int]) {
	assert.True(t, slot.CompareAndSwap(old, sharedptr.New(1, nil)))
}

func expectsNoSwap(t *testing.T, slot *sharedptr.Slot[int], old sharedptr.Ptr[int]) {
	assert.False(t, slot.CompareAndSwap(old, sharedptr.New(1, nil))) // want `from sharedptr.New is`
}

type item struct{ refs int }

var (
	errGone = errors.New("gone")
	spare   []*item
)

func (it *item) retain() error {
	if it.refs == 0 {
		return errGone
	}
	it.refs++
	return nil
}

func (it *item) release() {
	if it.refs--; it.refs == 0 {
		spare = append(spare, it)
	}
}

func lookUp(items map[int]*item, key int) *item {
	it := items[key]
	if it == nil || it.retain() != nil {
		return nil
	}
	return it
}

func expectsAMiss(t *testing.T, items map[int]*item) {
	assert.Nil(t, lookUp(items, 1))
	assert.NotNil(t, lookUp(items, 2)) // want `the reference from lookUp is never released`
}

func expectsThatError(t *testing.T, n int, load func() *item) {
	_, err := open(n)
	assert.ErrorIs(t, err, errGone)
	assert.Error(t, load().retain())
}

func releasesInCallbacks(t *testing.T) {
	a, b := sharedptr.New(1, nil), sharedptr.New(2, nil)
	assert.NotPanics(t, func() { a.Put() })
	assert.Eventually(t, func() bool { b.Put(); return true }, 1, 1)

	c := sharedptr.New(3, nil) // want `c, from sharedptr.New, is never put`
	assert.NotPanics(t, func() { println(c.Value()) })
}
