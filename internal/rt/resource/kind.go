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
)
