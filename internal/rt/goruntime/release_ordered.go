//go:build amd64 && !race && !purego

package goruntime

import (
	"sync/atomic"
	"unsafe"
)

// StoreRelease stores v so that whoever reads it also sees all that came before. On amd64
// every store does that, and the compiler moves no load or store past it, whereas package
// atomic would add a full fence.
func StoreRelease(word *atomic.Uint32, v uint32) { *(*uint32)(unsafe.Pointer(word)) = v }
