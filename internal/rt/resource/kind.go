// Package resource names what refleak checks. The conventions, the rewriter and
// the tracker all describe a resource in these terms.
package resource

// A Kind is a way in which something is acquired and released. It decides what
// the resource is known by, and what dropping it or releasing it twice means.
type Kind uint8

const (
	// Count is an object with a number of references, such as a refcnt.Count or a project's own.
	// It is known by the number's address, so any release may go with any acquire.
	Count Kind = iota
	// Handle is one reference with a token of its own, such as a sharedptr.Ptr.
	// The token ties its release to its acquire.
	Handle
	// Pair is something with no count that one call makes and another ends: C memory, a cgo.Handle,
	// a mapping, or what a convention declares. It is known by its address or its number.
	Pair
	// Pooled is an object of a sync.Pool. It may be dropped, but not put twice.
	Pooled
)

// Word names the kinds that have no count, as reports do. It is empty for the others.
func (k Kind) Word() string { return [...]string{Pair: "pair", Pooled: "pooled"}[k] }
