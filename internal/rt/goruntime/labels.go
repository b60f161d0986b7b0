package goruntime

import (
	"sync/atomic"
	"unsafe"
)

// Labels is a goroutine's set of pprof labels, sorted by key. It never changes.
type Labels struct{ List []Label }

// A Label is one pprof label.
type Label struct{ Key, Value string }

// CurrentLabels returns the calling goroutine's labels, or nil.
//
//go:linkname CurrentLabels runtime/pprof.runtime_getProfLabel
func CurrentLabels() *Labels

//go:linkname setLabels runtime/pprof.runtime_setProfLabel
func setLabels(*Labels)

// SetLabels replaces the calling goroutine's labels. Goroutines that it starts inherit them.
// It does nothing if a set that All was given has shown that package pprof would misread them.
func SetLabels(l *Labels) {
	if !LabelsUnreadable() {
		setLabels(l)
	}
}

// All returns the labels. A nil set has none, and nor has any if they are not laid out as Labels is.
func (l *Labels) All() []Label {
	if l == nil {
		return nil
	}
	if labelLayout.Load() == untried {
		labelLayout.CompareAndSwap(untried, l.tryLayout())
	}
	if labelLayout.Load() != confirmed {
		return nil
	}
	return l.List
}

// Common returns the earlier labels, with the value differs where current has not the same one. Current is the
// caller's own. Until ReadLabels, and if they cannot be read, it returns that. The caller has hidden its synchronization.
//
//go:norace
func Common(earlier, current *Labels, differs string) *Labels {
	if earlier == nil || !readsLabels || current != nil && current.All() == nil || labelLayout.Load() != confirmed {
		return current
	}
	common := earlier
	for i := range earlier.List {
		if l := earlier.List[i]; l.Value != differs && !current.has(l) {
			if common == earlier {
				common = &Labels{make([]Label, len(earlier.List))}
				for j := 0; j < len(earlier.List); j++ { //nolint:intrange,staticcheck // copy would report to the race detector
					common.List[j] = earlier.List[j]
				}
			}
			common.List[i].Value = differs
		}
	}
	return common
}

//go:norace
func (l *Labels) has(label Label) bool {
	for i := 0; l != nil && i < len(l.List); i++ {
		if l.List[i].Key == label.Key && l.List[i].Value == label.Value {
			return true
		}
	}
	return false
}

var readsLabels bool

// ReadLabels lets Common do so from now on. A hook cannot be the first to ask the allocator.
//
//go:norace
func ReadLabels() {
	KnowsSpans()
	readsLabels = true
}

// LabelsUnreadable reports whether All has met labels that it cannot read.
func LabelsUnreadable() bool { return labelLayout.Load() == refuted }

var labelLayout atomic.Int32

const (
	untried = iota
	confirmed
	refuted
)

// tryLayout asks the allocator whether l is one slice, of pairs of strings. An empty set shows nothing.
//
//go:nocheckptr
func (l *Labels) tryLayout() int32 {
	if !KnowsSpans() {
		return confirmed // there is nobody to ask, as under -asan, and nothing speaks against it
	}
	const sizeClass = (unsafe.Sizeof(*l) + 7) &^ 7 // 16 for the 12 bytes of a 32-bit port
	if room, _ := Room(unsafe.Pointer(l)); room != sizeClass {
		return refuted
	}
	if len(l.List) == 0 {
		return untried
	}
	first := LoadPointer(unsafe.Pointer(l))
	if room, _ := Room(first); len(l.List) > cap(l.List) || room/unsafe.Sizeof(Label{}) < uintptr(len(l.List)) {
		return refuted
	}
	for i := range uintptr(2 * len(l.List)) {
		text := unsafe.Add(first, i*unsafe.Sizeof(""))
		if len(*(*string)(text)) > 0 && LoadPointer(text) == nil || LoadPointer(unsafe.Add(text, WordSize)) != nil {
			return refuted
		}
	}
	return confirmed
}
