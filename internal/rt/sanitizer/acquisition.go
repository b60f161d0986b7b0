package sanitizer

import (
	"reflect"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/callstack"
)

// An acquisition is where some memory was handed out.
type acquisition struct {
	// word has the stack, beside the low bits of the address.
	word uint64
	// These are for a *[]T: the pool that it came from, and what it then pointed to.
	pool, array uintptr
}

// acquisitions is a cache by address. A newer one may take the place of an older, and
// a finding then does without that stack. So goroutines may race for an entry.
var acquisitions [1 << 16]acquisition

// hash has 16 bits.
func hash(address uintptr) uint64 { return uint64(address) * 0x9e3779b97f4a7c15 >> 48 }

func tagOf(p unsafe.Pointer) uint64 { return uint64(uintptr(p)) * callstack.MaxID }

// Acquired is told of what a function such as C.malloc or Mmap has returned.
func Acquired(result any) {
	if !patched {
		return
	}
	switch v := reflect.ValueOf(result); v.Kind() {
	case reflect.Pointer, reflect.UnsafePointer, reflect.Slice:
		noteAcquisition(v.UnsafePointer(), callstack.Current())
	}
}

func noteAcquisition(p unsafe.Pointer, stack callstack.ID) *acquisition {
	a := &acquisitions[hash(uintptr(p))]
	*a = acquisition{word: tagOf(p) | uint64(stack)}
	return a
}

// acquisitionOf returns nil if it is unknown.
func acquisitionOf(p unsafe.Pointer) *acquisition {
	if a := &acquisitions[hash(uintptr(p))]; a.word^tagOf(p) < callstack.MaxID {
		return a
	}
	return nil
}

// takeAcquisition returns the stack that acquired p, or zero, and forgets it.
func takeAcquisition(p unsafe.Pointer) callstack.ID {
	a := &acquisitions[hash(uintptr(p))]
	if stack := a.word ^ tagOf(p); stack < callstack.MaxID {
		a.word = 0
		return callstack.ID(stack)
	}
	return 0
}
