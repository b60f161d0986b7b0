//go:build (amd64 || arm64) && !purego

package goruntime

import "unsafe"

// A Stack is the calls that led to the function that called CurrentStack. It
// is good only while that function runs, and must stay in local variables, so
// that the runtime updates it if the goroutine's stack moves.
//
// A frame pointer points at the caller's frame pointer, with the return
// address above it. The chain is followed only while it climbs the goroutine's
// own stack, so it never enters the C frames under a cgo callback.
type Stack struct {
	fp   unsafe.Pointer
	room uintptr // from fp to the end of the stack
}

// CurrentStack returns the stack of its caller, which must not be inlined.
func CurrentStack() Stack

// caller returns the offset of the frame above the one at offset, or zero.
// Nothing may move the stack between reading an address and subtracting fp.
//
//go:norace
//go:nocheckptr
//go:nosplit
func (s Stack) caller(offset uintptr) uintptr {
	next := *(*uintptr)(unsafe.Add(s.fp, offset)) - uintptr(s.fp)
	if next <= offset || next > s.room-2*WordSize {
		return 0
	}
	return next
}

//go:norace
//go:nocheckptr
func (s Stack) pc(offset uintptr) uintptr { return *(*uintptr)(unsafe.Add(s.fp, offset+WordSize)) }

// Walk returns the hash and the number of the innermost calls, at most depth.
// It stores as many of them as fit in calls.
//
//go:norace
func (s Stack) Walk(calls []Call, depth int) (hash uint64, n int) {
	for offset := uintptr(0); ; {
		pc := s.pc(offset)
		if hash = mix(hash, pc); n < len(calls) {
			calls[n] = Call{pc, offset}
		}
		n++
		if offset = s.caller(offset); offset == 0 || n == depth {
			return hash, n
		}
	}
}

// Hint is a cheap hash that tells most stacks apart: it looks at their size
// and at the two innermost calls.
//
//go:norace
func (s Stack) Hint() uint64 { return uint64(s.room + s.pc(0) + 3*s.pc(s.caller(0))) }

// Is reports whether Walk would give these calls, and is much faster. A walk
// waits for each frame pointer in turn. But a return address fixes the size of
// its frame, so if one is as expected, the next is at its expected offset too.
//
//go:norace
func (s Stack) Is(calls []Call) bool {
	if calls[len(calls)-1].offset > s.room-2*WordSize {
		return false
	}
	var difference uintptr
	for ; len(calls) >= 4; calls = calls[4:] {
		difference |= (s.pc(calls[0].offset) ^ calls[0].PC) | (s.pc(calls[1].offset) ^ calls[1].PC) |
			(s.pc(calls[2].offset) ^ calls[2].PC) | (s.pc(calls[3].offset) ^ calls[3].PC)
	}
	for i := range calls {
		difference |= s.pc(calls[i].offset) ^ calls[i].PC
	}
	return difference == 0
}
