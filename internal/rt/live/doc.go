// Package live is the list of references that have been taken and not yet
// given up: handles (sharedptr) in pages, and counts (refcnt's, or a project's own) by address.
//
// It has two sides. The hooks run inside users' Get and Put: they touch no
// timer or channel, and are invisible to the race detector, so every function
// that they reach is marked go:norace. The readers (Each, Len, TakeCensus) are
// ordinary code, and but for Len their callers run one at a time.
package live
