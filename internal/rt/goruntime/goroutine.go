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
