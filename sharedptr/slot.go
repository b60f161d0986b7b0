package sharedptr

import "sync"

// A Slot holds one reference that goroutines share and replace, such as the
// current version of a table. The zero Slot is ready, and holds nil. Storing
// nil gives up what it holds. A Slot must not be copied after first use.
type Slot[T any] struct {
	keeper keeper
	// mu keeps a Store from putting the last reference between a Load's read and its Get.
	mu      sync.Mutex
	current Ptr[T]
}

// Load returns a new reference to the current object, which needs its own Put.
func (s *Slot[T]) Load() Ptr[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current.Get()
}

// Store takes p over, and puts the old reference with no lock held, so that
// its destroy function may use the Slot.
func (s *Slot[T]) Store(p Ptr[T]) { s.Swap(p).Put() }

// Swap takes p over, and returns the old reference, which the caller now owns.
func (s *Slot[T]) Swap(p Ptr[T]) Ptr[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.replace(p)
}

// CompareAndSwap is Store(p) if the Slot refers to the same object as old, and
// reports whether it did. If not, p stays with the caller. Either way old does.
func (s *Slot[T]) CompareAndSwap(old, p Ptr[T]) bool {
	s.mu.Lock()
	if !s.current.Same(old) {
		s.mu.Unlock()
		return false
	}
	replaced := s.replace(p)
	s.mu.Unlock()
	replaced.Put()
	return true
}

// Keep says that the Slot is meant to last as long as the process, so that
// whatever it holds, now or later, is not reported. See [Ptr.Keep].
func (s *Slot[T]) Keep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keeper.keep()
	s.current = s.exchange(Ptr[T]{}, s.current)
}

func (s *Slot[T]) replace(p Ptr[T]) Ptr[T] {
	old := s.current
	s.current = s.exchange(old, p)
	return old
}
