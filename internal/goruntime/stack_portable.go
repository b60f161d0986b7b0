//go:build !(amd64 || arm64) || purego

package goruntime

import "runtime"

// A Stack is the calls that led to the function that uses it.
type Stack struct{}

// CurrentStack returns the stack of its caller.
func CurrentStack() Stack { return Stack{} }

// Walk returns the hash and the number of the innermost calls, at most depth.
// It stores as many of them as fit in calls.
//
//go:norace
func (Stack) Walk(calls []Call, depth int) (hash uint64, n int) {
	var pcs [MaxDepth]uintptr
	// Start above this function and its caller.
	n = runtime.Callers(3, pcs[:depth])
	for i, pc := range pcs[:n] {
		if hash = mix(hash, pc); i < len(calls) {
			calls[i] = Call{PC: pc, offset: 0}
		}
	}
	return hash, n
}

// Hint is the same for every stack: here there is no way but to walk.
func (Stack) Hint() uint64 { return 0 }

// Is always reports false.
func (Stack) Is([]Call) bool { return false }
