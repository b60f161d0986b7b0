// Package refcnt provides reference counts to embed in your own types.
//
// In every build, going below zero, reviving a dead count and overflow each
// panic with their own message. Under -tags refleak every change is also
// tallied by object and call stack (see package tracker): a leak is reported
// with the increment that most likely lacks its decrement, and a Dec too many
// panics with the earlier ones.
//
// A count has no handle that pairs an Inc with its Dec. Where you can choose,
// package sharedptr has one, and names the guilty line with certainty.
package refcnt

import (
	"sync"

	"github.com/refleak/refleak/internal/rt/counter"
)

// A Count is an atomic reference count of one word. The zero Count is dead:
// call Init first. It may live in mapped or C memory. It must not be copied.
type Count struct{ word counter.Word }

// Init sets a dead count to one reference; an object from a pool may use it
// again. It panics on a live count. The owner, normally the pointer to the
// object that holds the count, names the type in reports, and lets what the
// object holds fold under it. A string serves as the name itself. Under the
// tag, Init calls the owner's method RefleakSize() int, if any, for its size in bytes.
func (c *Count) Init(owner any) {
	c.starting(owner)
	if !c.word.Init() {
		panic(c.explain(counter.StillLive))
	}
}

// Inc adds a reference. The caller must hold one already; see TryInc.
func (c *Count) Inc() { c.inc() }

// Add adds n references, for fan-out. It panics if n is negative.
func (c *Count) Add(n int) {
	if !c.word.TryAdd(n) {
		panic(c.explain(counter.Revival))
	}
	c.added(n)
}

// TryInc adds a reference and returns true, unless the count is zero.
func (c *Count) TryInc() bool {
	if !c.word.TryAdd(1) {
		return false
	}
	c.added(1)
	return true
}

// Dec gives up a reference, and reports whether it was the last. If so, the
// caller destroys the object.
func (c *Count) Dec() (last bool) {
	c.dropping()
	return c.word.Dec()
}

// DecAndLock is Dec for an object in a look-up table that mu guards: the count
// reaches zero only with mu held, so a look-up under mu never finds a dead
// entry. If last is true, mu is held, and the caller removes the entry and
// unlocks it. Otherwise mu is not held.
func (c *Count) DecAndLock(mu sync.Locker) (last bool) {
	c.dropping()
	if c.word.DecUnlessLast() {
		return false
	}
	return lockIfLast(mu, c.word.Dec)
}

// lockIfLast runs dec with mu held, and unlocks unless it returns true.
func lockIfLast(mu sync.Locker, dec func() bool) (last bool) {
	mu.Lock()
	defer func() {
		if !last {
			mu.Unlock()
		}
	}()
	return dec()
}

// Load returns the number of references. Other goroutines may change it at any time.
func (c *Count) Load() int { return c.word.Load() }

// Keep says that the object is meant to last as long as the process, so that
// neither its references nor what it owns are reported.
func (c *Count) Keep() { c.keep() }
