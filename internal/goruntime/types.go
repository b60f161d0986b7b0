package goruntime

import (
	"reflect"
	"sync"
	"unsafe"
)

//go:linkname typelinks reflect.typelinks
func typelinks() (sections []unsafe.Pointer, offsets [][]int32)

// compiledTypes has the address of each type that the program was built with.
// The linker lists the unnamed ones, among them a pointer to each named one.
var compiledTypes = sync.OnceValue(func() map[uintptr]struct{} {
	types := map[uintptr]struct{}{}
	sections, offsets := typelinks()
	for i, section := range sections {
		for _, offset := range offsets[i] {
			word := unsafe.Add(section, offset)
			types[uintptr(word)] = struct{}{}
			if t := TypeAt(word); t.Kind() == reflect.Pointer {
				types[reflect.ValueOf(t.Elem()).Pointer()] = struct{}{}
			}
		}
	}
	return types
})

// IsType reports whether word is safe to pass to TypeAt. It is false for a type
// made by package reflect or loaded from a plugin.
func IsType(word unsafe.Pointer) bool {
	_, ok := compiledTypes()[uintptr(word)]
	return ok
}
