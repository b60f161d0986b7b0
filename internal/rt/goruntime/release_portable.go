//go:build !amd64 || race || purego

package goruntime

import "sync/atomic"

// StoreRelease stores v so that whoever reads it also sees all that came before.
//
//go:norace
func StoreRelease(word *atomic.Uint32, v uint32) { word.Store(v) }
