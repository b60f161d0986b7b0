package live

import (
	"reflect"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBytesAreNamedAsTheyAreWritten(t *testing.T) {
	for want, value := range map[string]any{
		"[]byte":                      []byte{},
		"*[16]byte":                   new([16]byte),
		"map[[4]byte][][]byte":        map[[4]byte][][]byte{},
		"func([]byte, uint8) [2]byte": (func([]byte, uint8) [2]byte)(nil),
		"*atomic.Pointer[[]byte]":     new(atomic.Pointer[[]byte]),
		"map[int32]uint8":             map[int32]uint8{},
	} {
		assert.Equal(t, want, TypeName(reflect.TypeOf(value)))
	}
}
