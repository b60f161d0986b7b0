package live

import (
	"unsafe"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
)

// These hooks are for counts in instrumented code, which may also change in
// ways that no hook sees. In doubt they stop tracking, and never accuse.

// A Format says how the memory of a hand-written count stands for references.
type Format struct {
	Size      uint8 // in bytes
	ZeroIsOne bool
	// Kind is the caller's own name for the counts that are declared alike.
	Kind any
}

// Step returns the references that adding raw adds. The upper half of a 64-bit
// count never holds references, and some programs have another use for it.
func (f Format) Step(raw uint64) int64 {
	unused := 64 - 8*min(f.Size, 4)
	return int64(raw<<unused) >> unused
}

// References returns how many references the value raw stands for.
func (f Format) References(raw uint64) int64 {
	if f.ZeroIsOne {
		raw++
	}
	if f.Size < 4 && f.Step(raw) < -1 {
		return int64(raw << (64 - 8*f.Size) >> (64 - 8*f.Size)) // a small unsigned count in its upper half
	}
	return f.Step(raw)
}

// Read returns the raw value of the count at counter.
//
//go:norace
//go:noinline
func (f Format) Read(counter unsafe.Pointer) uint64 {
	switch f.Size {
	case 1:
		return uint64(*(*uint8)(counter))
	case 2:
		return uint64(*(*uint16)(counter))
	case 4:
		return uint64(*(*uint32)(counter))
	}
	return *(*uint64)(counter)
}

// CountStart is CountInit with n references.
//
//go:norace
func CountStart(counter unsafe.Pointer, owner any, format Format, n int64) {
	CountInit(counter, owner, 0)
	goruntime.HideSync()
	s, r := lockRecord(counter)
	if r != nil {
		r.format = format
	}
	s.leave()
	goruntime.ShowSync()
	if n > 1 {
		CountRaise(counter, n-1)
	}
}

// CountRaise is CountAdd, except that it revives no history: the address may
// now be that of another object, whose first reference no hook saw.
//
//go:norace
//go:noinline
func CountRaise(counter unsafe.Pointer, n int64) {
	goruntime.HideSync()
	s, r := lockRecord(counter)
	if r != nil && r.balance > 0 {
		r.note(change(goruntime.CurrentStack(goruntime.UpTo(callstack.Depth())), n))
		s.taken += n
	}
	s.leave()
	goruntime.ShowSync()
}

// CountOwner replaces the count's owner, if that is only a part of this one.
//
//go:norace
func CountOwner(counter unsafe.Pointer, owner any) {
	name, holder, offset := describeOwner(uintptr(counter), owner)
	goruntime.HideSync()
	s, r := lockRecord(counter)
	if r != nil && r.balance > 0 && holder != nil && (r.owner == nil || r.owner.Elem().Size() < holder.Elem().Size()) {
		r.name, r.owner, r.ownerOffset = name, holder, offset
	}
	s.leave()
	goruntime.ShowSync()
}

// CountEnd stops tracking the count, whatever its balance, and reports whether it was tracked.
//
//go:norace
func CountEnd(counter unsafe.Pointer) (tracked bool) {
	goruntime.HideSync()
	s, r := lockRecord(counter)
	if tracked = r != nil && r.balance > 0; tracked {
		r.balance = 0
		s.retire(r)
	}
	s.leave()
	goruntime.ShowSync()
	return tracked
}

// A Leftover is an instrumented count that is above zero.
type Leftover struct {
	Counter unsafe.Pointer
	Kind    any
	// Owner points to the object that holds the count. It is nil if that is unknown, or outside the heap.
	Owner any
	*History
}

// Reconcile lowers each balance that is above its count's true value, and
// returns those that are left. It must not overlap a census. Memory outside
// the heap may be gone, and is not read.
func Reconcile() (left []Leftover) {
	eachRecord(func(r *record) {
		if r.format.Size == 0 || r.counter == nil {
			return
		}
		var owner any
		if goruntime.InHeap(r.counter) {
			r.balance = max(0, min(r.balance, r.format.References(r.format.Read(r.counter))))
			owner = ownerOf(r.counter, r.owner, r.ownerOffset)
		}
		if r.balance > 0 {
			left = append(left, Leftover{r.counter, r.format.Kind, owner, r.history()})
		}
	}, func() {})
	return left
}
