package probe

import (
	"reflect"

	"github.com/refleak/refleak/internal/live"
)

// Born starts the history of a struct that was made or moved with its count
// already set. The path leads to the counter, by field indices.
func Born[P ~*T, T any](object P, path ...int) P {
	born((*T)(object), path, false)
	return object
}

// BornAtZero is Born for a count whose zero stands for one reference.
func BornAtZero[P ~*T, T any](object P, path ...int) P {
	born((*T)(object), path, true)
	return object
}

// Forget ends the history of a struct whose references have gone elsewhere.
func Forget[P ~*T, T any](object P, path ...int) P {
	if c, ok := countIn((*T)(object), path); ok {
		live.CountEnd(c.address)
	}
	return object
}

// Claim says that a count, which a method of one of its parts has started, belongs to the object.
func Claim[P ~*T, T any](object P, path ...int) P {
	if c, ok := countIn((*T)(object), path); ok {
		live.CountOwner(c.address, c.owner)
	}
	return object
}

//go:noinline
func born(object any, path []int, zeroIsOne bool) {
	if c, ok := countIn(object, path); ok {
		c.format.ZeroIsOne = zeroIsOne
		c.start(c.format.References(c.format.Read(c.address)))
	}
}

//go:noinline
func countIn(object any, path []int) (count, bool) {
	pointer := reflect.ValueOf(object)
	if pointer.IsNil() {
		return count{}, false
	}
	field := pointer.Elem().FieldByIndex(path)
	return count{field.Addr().UnsafePointer(), object, live.Format{Size: uint8(field.Type().Size())}}, true
}
