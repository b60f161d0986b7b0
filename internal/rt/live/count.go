package live

import (
	"reflect"
	"runtime"
	"unsafe"
	"weak"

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
	name, ownerType, offset := describeOwner(address, owner)
	goruntime.HideSync()
	changing()
	var first Change
	if sampled() {
		first = change(goruntime.CurrentStack(goruntime.UpTo(callstack.Depth())), 1)
	}
	s := shardOf(address)
	s.enter()
	r := s.find(address)
	switch {
	case r != nil && r.balance > 0:
		// The object died or was overwritten with references outstanding. Outside
		// the heap the collector proves nothing, so those stay merely held.
		s.remove(r)
		if r.orphaned, r.owner = true, nil; goruntime.InHeap(counter) {
			r.counter = nil
		}
		s.insert(r)
		r = nil
	case r != nil && first.Stack == 0:
		s.remove(r)
	}
	if first.Stack == 0 {
		s.passedOver = passedOver{address, ownerType, offset}
	} else {
		if s.passedOver.address == address {
			s.passedOver.address = 0
		}
		if r == nil {
			r = &record{address: address}
			s.insert(r)
		}
		r.life++
		r.counter, r.weak = counter, weak.Pointer[byte]{}
		r.name, r.owner, r.ownerOffset, r.bytes = name, ownerType, offset, bytes
		r.balance, r.dropped, r.first[0] = 1, 0, first
		r.changes = r.first[:1]
		s.taken++
	}
	s.leave()
	goruntime.ShowSync()
}

//go:norace
func describeOwner(counter uintptr, owner any) (name string, holder reflect.Type, offset uintptr) {
	switch owner := owner.(type) {
	case nil:
		return "refcnt.Count", nil, 0
	case string:
		return owner, nil, 0
	}
	t := reflect.TypeOf(owner)
	if t.Kind() == reflect.Pointer {
		if offset := counter - reflect.ValueOf(owner).Pointer(); offset < t.Elem().Size() {
			return t.String(), t, offset
		}
	}
	return t.String(), nil, 0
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
		r.note(change(goruntime.CurrentStack(goruntime.UpTo(callstack.Depth())), n))
		s.taken += n
	}
	s.leave()
	goruntime.ShowSync()
}

// CountDrop records that n references are about to be given up. It ignores a
// release too many, which the history is there to explain, and reports
// whether the count was tracked.
//
//go:norace
//go:noinline
func CountDrop(counter unsafe.Pointer, n int64) (tracked bool) {
	goruntime.HideSync()
	s, r := lockRecord(counter)
	if tracked = r != nil && n > 0 && r.balance >= n; tracked {
		stack := callstack.Of(goruntime.CurrentStack(goruntime.UpTo(callstack.Depth())))
		r.note(Change{Stack: stack, Delta: -n, Labels: goruntime.CurrentLabels()})
		if r.balance == 0 {
			s.retire(r)
		}
	}
	s.leave()
	goruntime.ShowSync()
	runtime.KeepAlive(counter)
	return tracked
}

// CountKeep says that the object is meant to last as long as the process.
//
//go:norace
func CountKeep(counter unsafe.Pointer) {
	goruntime.HideSync()
	s, r := lockRecord(counter)
	if r != nil && r.balance > 0 {
		r.kept, r.counter = true, counter
	}
	s.leave()
	goruntime.ShowSync()
}

// A passedOver is the last count of a shard that sampling left out.
type passedOver struct {
	address     uintptr
	owner       reflect.Type
	ownerOffset uintptr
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
			owner = ownerOf(counter, p.owner, p.ownerOffset)
		}
	})
	return owner
}

func ownerOf(counter unsafe.Pointer, owner reflect.Type, offset uintptr) any {
	if counter == nil || owner == nil {
		return nil
	}
	return reflect.NewAt(owner.Elem(), unsafe.Add(counter, -int(offset))).Interface()
}

// CountHistory returns the history of the count at counter, or nil if it is
// not tracked or reached zero long ago.
func CountHistory(counter unsafe.Pointer) (h *History) {
	s := shardOf(uintptr(counter))
	s.read(func() {
		if r := s.find(uintptr(counter)); r != nil {
			h = r.history()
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

//go:norace
func change(stack goruntime.Stack, n int64) Change {
	return Change{Stack: callstack.Of(stack), Delta: n, Labels: goruntime.CurrentLabels(), Born: now()}
}
