package goruntime

import _ "unsafe" // for linkname

// Nanotime is the monotonic clock. Unlike time.Now it is real in a synctest bubble.
//
//go:linkname Nanotime runtime.nanotime
func Nanotime() int64

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

// Processor returns the number of the scheduler slot that the goroutine is
// running on. It may be out of date at once, so it is good only for sharding.
//
//go:norace
func Processor() int {
	id := procPin()
	procUnpin()
	return id
}

// Labels is a goroutine's set of pprof labels, sorted by key. It never changes.
type Labels struct{ List []Label }

// A Label is one pprof label.
type Label struct{ Key, Value string }

// CurrentLabels returns the calling goroutine's labels, or nil.
//
//go:linkname CurrentLabels runtime/pprof.runtime_getProfLabel
func CurrentLabels() *Labels

// SetLabels replaces the calling goroutine's labels. Goroutines that it starts inherit them.
//
//go:linkname SetLabels runtime/pprof.runtime_setProfLabel
func SetLabels(*Labels)

// All returns the labels; a nil set has none.
func (l *Labels) All() []Label {
	if l == nil {
		return nil
	}
	return l.List
}
