package goruntime

import (
	"reflect"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

type generic[T any] struct{ _ T }

func TestCompiledTypeKnowsCompiledTypesAndNothingElse(t *testing.T) {
	type local struct{ _ *int }
	for _, v := range []any{
		1, local{}, &local{}, []local{}, [2]local{}, map[int]local{}, make(chan local), func(local) {},
		struct{ _ local }{}, generic[local]{}, &generic[*local]{},
	} {
		word := uintptr((*Interface)(unsafe.Pointer(&v)).Type)
		assert.Equal(t, reflect.TypeOf(v), CompiledType(word))
		assert.Nil(t, CompiledType(word+WordSize), "%T", v)
	}
	assert.Nil(t, CompiledType(uintptr(unsafe.Pointer(unsafe.StringData("text")))))
	assert.Nil(t, CompiledType(uintptr(unsafe.Pointer(t))))
}
