package goruntime

import (
	"reflect"
	"sync"
	"unsafe"
)

//go:linkname typelinks reflect.typelinks
func typelinks() (sections []unsafe.Pointer, offsets [][]int32)

// compiledTypes has, by address, each type that the program was built with.
// The linker lists the unnamed ones, among them a pointer to each named one.
var compiledTypes = sync.OnceValue(func() map[uintptr]reflect.Type {
	types := map[uintptr]reflect.Type{}
	sections, offsets := typelinks()
	for i, section := range sections {
		for _, offset := range offsets[i] {
			word := unsafe.Add(section, offset)
			t := TypeAt(word)
			if types[uintptr(word)] = t; t.Kind() == reflect.Pointer {
				types[uintptr(unsafe.Pointer(headerOf(t.Elem())))] = t.Elem()
			}
		}
	}
	return types
})

// CompiledType returns the type that an interface's type word stands for. It
// returns nil for any other number, and for a type made by package reflect or
// loaded from a plugin.
func CompiledType(word uintptr) reflect.Type { return compiledTypes()[word] }
