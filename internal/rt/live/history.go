package live

import "unsafe"

// HistoryAt returns that of the last life of the project's own count at number, or nil if it is forgotten.
func HistoryAt(number unsafe.Pointer) (h *History) {
	s := shardOf(uintptr(number))
	s.read(func() {
		if r := s.find(uintptr(number)); r != nil && len(r.changes) > 0 {
			h = r.describe(new(History))
		}
	})
	return h
}
