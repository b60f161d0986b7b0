//go:build !race

package goruntime

// HideSync does nothing without the race detector; see race.go.
func HideSync() {}

// ShowSync ends HideSync.
func ShowSync() {}

// Publish does nothing without the race detector.
func Publish() {}

// Observe does nothing without the race detector.
func Observe() {}
