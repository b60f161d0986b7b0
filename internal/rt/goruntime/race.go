//go:build race

package goruntime

import (
	"runtime"
	"unsafe"
)

var published byte

// HideSync hides the goroutine's locks and atomics from the race detector
// until ShowSync. Otherwise the tracker's locks would order users' goroutines,
// and mask their races. Code in between must be marked go:norace, and must not
// use maps, append or copy, which report to the detector regardless.
//
//go:norace
func HideSync() { runtime.RaceDisable() }

// ShowSync ends HideSync.
//
//go:norace
func ShowSync() { runtime.RaceEnable() }

// Publish, called while hidden, orders what the goroutine has done before a
// later Observe. Publishers never observe, so they stay unordered among themselves.
//
//go:norace
func Publish() {
	runtime.RaceEnable()
	runtime.RaceReleaseMerge(unsafe.Pointer(&published))
	runtime.RaceDisable()
}

// Observe lets ordinary code read what has been published.
func Observe() { runtime.RaceAcquire(unsafe.Pointer(&published)) }
