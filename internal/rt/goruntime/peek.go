package goruntime

import "unsafe"

// Peek reads an integer of the given size, which the program may be writing, unseen by the race detector.
//
//go:norace
//go:noinline
func Peek(p unsafe.Pointer, size uint8) uint64 {
	switch size {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	case 8:
		return *(*uint64)(p)
	}
	return 0
}

// Touch faults if p leads nowhere. It lets a fault that the program has earned come before a lock is taken.
//
//go:norace
func Touch(p unsafe.Pointer) { _ = *(*byte)(p) }
