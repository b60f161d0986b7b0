package hook

import "unsafe"

// The functions in this file are called only under -sanitize.

//go:linkname check runtime.msanread
//go:noescape
func check(p unsafe.Pointer, size uintptr)

// ReadString wraps a string that is about to be read in a way that the compiler does not check.
func ReadString[S ~string](s S) S {
	check(unsafe.Pointer(unsafe.StringData(string(s))), uintptr(len(s)))
	return s
}

// ReadSlice is ReadString for a slice.
func ReadSlice[S ~[]E, E any](s S) S {
	check(unsafe.Pointer(unsafe.SliceData(s)), uintptr(len(s)))
	return s
}

// ExpectReuse begins a test that counts on a pool to hand back what it was given. The result ends it.
//
//go:linkname ExpectReuse github.com/refleak/refleak/internal/rt/sanitizer.ExpectReuse
func ExpectReuse() (done func())

// Recycled begins a function that recycles the object.
//
//go:linkname Recycled github.com/refleak/refleak/internal/rt/sanitizer.Recycled
func Recycled(object any, keepers string)

// Retired comes before a release puts its object on a free list.
//
//go:linkname Retired github.com/refleak/refleak/internal/rt/sanitizer.Retired
func Retired(object any, keepers string)

// HandedOut is deferred, with the address of a result, by a function that may take from a free list.
//
//go:linkname HandedOut github.com/refleak/refleak/internal/rt/sanitizer.HandedOut
func HandedOut(result any)
