package goruntime

import (
	"reflect"
	"sync/atomic"
	"unsafe"
)

// These types mirror the runtime's, so that a container can be read word by
// word while its owner changes it. Package reflect would crash the program
// on a map that is being written.

// Map is the header that a map value points to. With DirLen zero, Dir points
// to one group of entries; otherwise to DirLen pointers to a MapTable.
type Map struct {
	_      uint64
	_      uintptr
	Dir    unsafe.Pointer
	DirLen int
}

// A MapTable is GroupMask+1 groups of entries.
type MapTable struct {
	_         [4]uint16
	_         int
	Groups    unsafe.Pointer
	GroupMask uint64
}

// Chan is the header that a channel value points to.
type Chan struct {
	_      uint
	Size   uint
	Buffer unsafe.Pointer
}

// SyncMapEntry is a leaf of a sync.Map's trie.
type SyncMapEntry struct {
	IsEntry    bool
	Overflow   atomic.Pointer[SyncMapEntry]
	Key, Value any
}

// An Interface is the two words of an interface value. With methods, Type
// points to an Itab.
type Interface struct{ Type, Data unsafe.Pointer }

// An Itab pairs an interface with a type that implements it.
type Itab struct{ _, Type unsafe.Pointer }

type typeHeader struct {
	size, pointerBytes uintptr
	_                  uint32
	flags              uint8
	_                  [3]uint8
	_, mask            unsafe.Pointer
	_, _               int32
}

func headerOf(t reflect.Type) *typeHeader {
	return (*typeHeader)((*Interface)(unsafe.Pointer(&t)).Data)
}

type mapType struct {
	_           typeHeader
	_, _, group unsafe.Pointer
}

// TypeAt returns the type that an interface's type word stands for.
func TypeAt(word unsafe.Pointer) reflect.Type {
	var v any
	(*Interface)(unsafe.Pointer(&v)).Type = word
	return reflect.TypeOf(v)
}

// MapGroup returns the struct type in which maps of type t keep their entries.
func MapGroup(t reflect.Type) reflect.Type {
	return TypeAt((*mapType)(unsafe.Pointer(headerOf(t))).group)
}

// IsDirect reports whether an interface holds a value of type t in its data
// word, rather than a pointer to it. Only then is the zero value's word nil.
func IsDirect(t reflect.Type) bool {
	if t.Size() != WordSize {
		return false
	}
	zero := reflect.Zero(t).Interface()
	return (*Interface)(unsafe.Pointer(&zero)).Data == nil
}
