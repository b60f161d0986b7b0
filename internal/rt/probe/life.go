package probe

import (
	"reflect"

	"github.com/refleak/refleak/internal/rt/live"
)

// These functions take a pointer to an object, and a path that leads to its count by field indices.

// Born starts the history of a struct that was made with its count already set.
func Born[P ~*T, T any](object P, kind *Kind, path ...int) P {
	if c, ok := kind.countIn((*T)(object), path); ok {
		c.start(c.references())
	}
	return object
}

// Taken is Born for what a pool gave, if that is a P.
func Taken[P ~*T, T any](value any, kind *Kind, path ...int) any {
	if object, ok := value.(P); ok {
		Born(object, kind, path...)
	}
	return value
}

// Made is Born and Leaving for a value that has no address.
func Made[T any](value T, kind *Kind, path ...int) T {
	if paused.Load() == 0 {
		Leaving(Born(new(value), kind, path...), kind, path...)
	}
	return value
}

// Forget ends the history of a struct whose references have gone elsewhere.
func Forget[P ~*T, T any](object P, kind *Kind, path ...int) P {
	if c, ok := kind.countIn((*T)(object), path); ok {
		live.CountEnd(c.address)
	}
	return object
}

// Claim says that a count, which a method of one of its parts has started, belongs to the object.
func Claim[P ~*T, T any](object P, kind *Kind, path ...int) P {
	if c, ok := kind.countIn((*T)(object), path); ok {
		live.CountOwner(c.address, c.owner)
	}
	return object
}

//go:noinline
func (k *Kind) countIn(object any, path []int) (count, bool) {
	pointer := reflect.ValueOf(object)
	if pointer.IsNil() {
		return count{}, false
	}
	field := pointer.Elem()
	for _, index := range path {
		field = field.Field(index)
	}
	return count{address: field.Addr().UnsafePointer(), owner: object, kind: k, size: uint8(field.Type().Size())}, true
}
