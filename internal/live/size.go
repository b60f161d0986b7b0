package live

import (
	"reflect"
	"strings"
	"sync"
	"unsafe"
)

// SizeOf returns the bytes that *value stands for, or zero if that is unknown.
// It is called once, by the value's creator: later, reading it would be a race.
func SizeOf[T any](value *T) int64 {
	switch t := reflect.TypeFor[T](); t.Kind() {
	case reflect.Pointer, reflect.Interface:
		v := any(*value)
		if size, ok := offeredSize(v); ok {
			return size
		}
		return lengthInBytes(reflect.Indirect(reflect.ValueOf(v)))
	default:
		if size, ok := offeredSize(value); ok {
			return size
		}
		switch t.Kind() {
		case reflect.String:
			return int64(len(*(*string)(unsafe.Pointer(value))))
		case reflect.Slice:
			return int64(len(*(*[]struct{})(unsafe.Pointer(value)))) * int64(t.Elem().Size())
		}
		return 0
	}
}

func lengthInBytes(v reflect.Value) int64 {
	switch v.Kind() {
	case reflect.String:
		return int64(v.Len())
	case reflect.Slice:
		return int64(v.Len()) * int64(v.Type().Elem().Size())
	}
	return 0
}

func offeredSize(v any) (int64, bool) {
	switch sized := v.(type) {
	case interface{ Size() int }:
		if isSafeToAsk(reflect.TypeOf(v)) {
			return askSize(sized.Size), true
		}
	case interface{ Size() int64 }:
		if isSafeToAsk(reflect.TypeOf(v)) {
			return askSize(sized.Size), true
		}
	}
	return 0, false
}

var safeToAsk sync.Map // from a reflect.Type

// isSafeToAsk reports whether a method of t can be called unbidden. It might
// otherwise wait for a lock that the creator holds, or enter C with a handle
// that has not been set yet.
func isSafeToAsk(t reflect.Type) bool {
	safe, ok := safeToAsk.Load(t)
	if !ok {
		safe = !leadsToHazard(t, map[reflect.Type]bool{})
		safeToAsk.Store(t, safe)
	}
	return safe.(bool)
}

func leadsToHazard(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t {
	case reflect.TypeFor[sync.Mutex](), reflect.TypeFor[sync.RWMutex](), reflect.TypeFor[sync.Locker]():
		return true
	case reflect.TypeFor[sync.Pool](), reflect.TypeFor[*Ref]():
		return false // their locks are not the program's
	}
	if strings.HasPrefix(t.Name(), "_Ctype_struct_") {
		return true
	}
	switch t.Kind() {
	case reflect.Chan:
		return true
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return leadsToHazard(t.Elem(), seen)
	case reflect.Struct:
		for f := range t.Fields() {
			if leadsToHazard(f.Type, seen) {
				return true
			}
		}
	}
	return false
}

// askSize survives a method that panics on a nil or half-built value, since
// the program would not have called it.
func askSize[N int | int64](size func() N) int64 {
	defer func() { _ = recover() }()
	return max(0, int64(size()))
}
