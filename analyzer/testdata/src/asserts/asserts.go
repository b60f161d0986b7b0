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
