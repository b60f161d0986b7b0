//go:build !(amd64 || arm64) || purego

package goruntime

import (
	"math/bits"
	"runtime"
	"unsafe"
)

// Walk visits at most depth return addresses of the calling goroutine,
// innermost first, and returns their number and hash. It stores them at pcs,
// unless pcs is nil: a stack that has been seen before needs only its hash.
//
//go:norace
func Walk(pcs *uintptr, depth int) (hash uint64, n int) {
	var scratch [MaxDepth]uintptr
	stack := scratch[:depth]
	if pcs != nil {
		stack = unsafe.Slice(pcs, depth)
	}
	// Like the frame-pointer walk, start at the caller of Walk's caller.
	n = runtime.Callers(3, stack)
	for _, pc := range stack[:n] {
		hash = bits.RotateLeft64((hash^uint64(pc))*0x9e3779b97f4a7c15, 29)
	}
	return hash, n
}
