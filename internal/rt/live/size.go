package live

import (
	"bytes"
	"reflect"
	"strings"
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

// offeredSize calls only a method that was written to be called from here. One
// with a common name, such as Size, might wait for a lock that the creator holds.
func offeredSize(v any) (int64, bool) {
	switch v := v.(type) {
	case interface{ RefleakSize() int }:
		return askSize(v.RefleakSize), true
	case *bytes.Reader:
		return askSize(v.Size), true
	case *strings.Reader:
		return askSize(v.Size), true
	}
	return 0, false
}

// askSize survives a method that panics on a nil or half-built value, since
// the program would not have called it.
func askSize[N int | int64](size func() N) int64 {
	defer func() { _ = recover() }()
	return max(0, int64(size()))
}
