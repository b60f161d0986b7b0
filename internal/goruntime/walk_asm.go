//go:build (amd64 || arm64) && !purego

package goruntime

// Walk visits at most depth return addresses of the calling goroutine,
// innermost first, and returns their number and hash. It stores them at pcs,
// unless pcs is nil: a stack that has been seen before needs only its hash.
//
//go:noescape
func Walk(pcs *uintptr, depth int) (hash uint64, n int)
