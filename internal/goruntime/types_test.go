package goruntime

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

type generic[T any] struct{ _ T }

func TestIsTypeKnowsCompiledTypesAndNothingElse(t *testing.T) {
	type local struct{ _ *int }
	for _, v := range []any{
		1, local{}, &local{}, []local{}, [2]local{}, map[int]local{}, make(chan local), func(local) {},
		struct{ _ local }{}, generic[local]{}, &generic[*local]{},
	} {
		word := (*Interface)(unsafe.Pointer(&v)).Type
		assert.True(t, IsType(word), "%T", v)
		assert.False(t, IsType(unsafe.Add(word, WordSize)), "%T", v)
	}
	assert.False(t, IsType(unsafe.Pointer(unsafe.StringData("text"))))
	assert.False(t, IsType(unsafe.Pointer(t)))
}
