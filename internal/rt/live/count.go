package live

import (
	"runtime"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
)

// CountInit starts a new history for the count at counter, with one reference.
// The owner names the type; a string is the name itself. If the owner is a
// pointer to the object that holds the count, its children fold under it.
//
//go:norace
//go:noinline
func CountInit(counter unsafe.Pointer, owner any, bytes int64) {
	address := uintptr(counter)
	goruntime.HideSync()
	changing()
	name, isName := owner.(string)
	if isName {
		owner = nil
	}
	class := classOf(nil, owner, counter)
	var first callstack.ID
	if sampled() {
		first = callstack.Of(goruntime.CurrentStack(goruntime.UpTo(callstack.Depth())))
	}
	s := shardOf(address)
	s.enter()
	r := s.find(address)
	switch {
	case r != nil && r.balance > 0:
		s.orphan(r)
		r = nil
	case r != nil && first == 0:
		s.remove(r)
	}
	if first == 0 {
		s.passedOver = passedOver{address, class}
	} else {
		if s.passedOver.address == address {
			s.passedOver.address = 0
		}
		r = s.vacant(r, address)
		r.begin(class, counter, 0)
		if isName || bytes != 0 {
			r.more().name, r.rare.bytes = name, bytes
		}
		r.note(first, 1, now())
		s.count(1)
	}
	s.leave()
	goruntime.ShowSync()
}

// CountAdd records n more references. Call it after raising the count, and
// CountDrop before lowering it: then the object cannot be reused meanwhile.
//
//go:norace
//go:noinline
func CountAdd(counter unsafe.Pointer, n int64) {
	goruntime.HideSync()
	s, r := lockRecord(counter)
	if r != nil && n > 0 {
		// The balance may be zero here, between a successful TryInc and its hook.
		r.counter = counter
		r.note(callstack.Of(goruntime.CurrentStack(goruntime.UpTo(callstack.Depth()))), n, now())
		s.count(n)
	}
	s.leave()
	goruntime.ShowSync()
}

// CountDrop records that n references are about to be given up. It ignores a
// release too many, which the history is there to explain.
//
//go:norace
//go:noinline
func CountDrop(counter unsafe.Pointer, n int64) {
	goruntime.HideSync()
	s, r := lockRecord(counter)
	if r != nil && n > 0 && r.balance >= n {
		r.note(callstack.Of(goruntime.CurrentStack(goruntime.UpTo(callstack.Depth()))), -n, 0)
		if r.balance == 0 {
			s.end(r)
		}
	}
	s.leave()
	goruntime.ShowSync()
	runtime.KeepAlive(counter)
}

// CountKeep says that the object is meant to last as long as the process.
//
//go:norace
func CountKeep(counter unsafe.Pointer) {
	goruntime.HideSync()
	s, r := lockRecord(counter)
	if r != nil && r.balance > 0 {
		r.state, r.counter = r.state|kept, counter
	}
	s.leave()
	goruntime.ShowSync()
}

// A passedOver is the last count of a shard that sampling left out.
type passedOver struct {
	address uintptr
	class   *class
}

// PassedOver returns the owner of a count that sampling has just left out, or
// nil. It lets a Keep that follows Init cover the children that are tracked.
func PassedOver(counter unsafe.Pointer) (owner any) {
	if Skipped() == 0 {
		return nil // reading would order the caller after other goroutines, and mask their races
	}
	s := shardOf(uintptr(counter))
	s.read(func() {
		if p := s.passedOver; p.address == uintptr(counter) {
			owner = p.class.object(counter)
		}
	})
	return owner
}

// CountHistory returns the history of the count at counter, or nil if it is
// not tracked or reached zero long ago.
func CountHistory(counter unsafe.Pointer) (h *History) {
	s := shardOf(uintptr(counter))
	s.read(func() {
		if r := s.find(uintptr(counter)); r != nil && len(r.changes) > 0 {
			h = r.describe(new(History))
		}
	})
	return h
}

// lockRecord locks the count's shard, and returns its record if it has one.
//
//go:norace
func lockRecord(counter unsafe.Pointer) (*countShard, *record) {
	changing()
	s := shardOf(uintptr(counter))
	s.enter()
	return s, s.find(uintptr(counter))
}
