package goruntime

import "math/bits"

// MaxDepth is the most calls that a Stack may be asked for.
const MaxDepth = 272

// A Call is one return address of a stack.
type Call struct {
	PC uintptr
	// offset is the address's distance from the innermost frame, where known.
	offset uintptr
}

//go:norace
func mix(hash uint64, word uintptr) uint64 {
	return bits.RotateLeft64((hash^uint64(word))*0x9e3779b97f4a7c15, 29)
}
