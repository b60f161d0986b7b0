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

// ReadEqual is a == b, which reads nothing if the lengths differ.
func ReadEqual[S ~string](a, b S) bool { return len(a) == len(b) && ReadString(a) == ReadString(b) }

// ReadAt wraps the address that an atomic operation is about to work on.
func ReadAt[P ~*T, T any](p P) P {
	check(unsafe.Pointer(p), 1)
	return p
}

// Unchecked returns *p, which may have been released: an access by refleak's own code is no finding.
func Unchecked[T any](p *T) T { return *p }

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
