package live

import (
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/resource"
)

// arraySpace is that of the slices in pools. Other pooled objects have their type's, since
// a struct and its first field may each go to a pool.
const arraySpace = 1

// maxDrawn bounds a shard's items for objects that are out of their pool, and may never come back.
const maxDrawn = 128

// pooledKey returns what a pooled value is known by. The address is nil for a value that two users may
// well share, such as a number or an empty struct. A slice is known by its array, under whatever header.
//
//go:norace
func pooledKey(object any) (itemKey, unsafe.Pointer) {
	words := wordsOf(object)
	if words.Data != nil && *plainSlot(words.Type) == uintptr(words.Type) {
		return itemKey{uintptr(words.Type), uint64(uintptr(words.Data))}, words.Data
	}
	return pooledKeyByType(object)
}

// plainTypes remembers types whose values are known by their own address, since asking reflect would add a fifth to the cost of a Put.
var plainTypes [256]uintptr

//go:norace
func plainSlot(typeWord unsafe.Pointer) *uintptr {
	return &plainTypes[hashAddress(uintptr(typeWord))>>56]
}

//go:norace
func pooledKeyByType(object any) (itemKey, unsafe.Pointer) {
	words := wordsOf(object)
	if words.Data == nil {
		return itemKey{}, nil
	}
	t := reflect.TypeOf(object)
	kind := t.Kind()
	switch kind {
	case reflect.Pointer:
		if t = t.Elem(); t.Size() == 0 {
			return itemKey{}, nil
		}
	case reflect.Slice, reflect.Map, reflect.Chan:
	default:
		return itemKey{}, nil
	}
	if t.Kind() == reflect.Slice {
		if slice := *(*[]byte)(words.Data); cap(slice) > 0 && t.Elem().Size() > 0 {
			array := unsafe.Pointer(unsafe.SliceData(slice))
			return itemKey{arraySpace, uint64(uintptr(array))}, array
		} else if kind == reflect.Slice {
			return itemKey{}, nil
		}
	} else {
		*plainSlot(words.Type) = uintptr(words.Type)
	}
	return itemKey{uintptr(words.Type), uint64(uintptr(words.Data))}, words.Data
}

// anyCarriers is set once a carrier has been put.
var anyCarriers atomic.Bool

// Carried returns a pointer to the slice in a carrier: a struct that only takes it into a pool, as a header would.
//
//go:norace
func Carried(object any) any {
	goruntime.HideSync()
	if !anyCarriers.Load() {
		anyCarriers.Store(true)
	}
	goruntime.ShowSync()
	return (*[]byte)(wordsOf(object).Data)
}

// MayBeCarrier reports whether the object has a carrier's shape, in a program that has any.
//
//go:norace
func MayBeCarrier(object any) bool {
	goruntime.HideSync()
	known := anyCarriers.Load()
	goruntime.ShowSync()
	return known && isCarrier(reflect.TypeOf(object))
}

func isCarrier(t reflect.Type) bool {
	if t != nil && t.Kind() == reflect.Pointer {
		return t.Elem().Kind() == reflect.Struct && t.Elem().NumField() == 1 && t.Elem().Field(0).Type.Kind() == reflect.Slice
	}
	return false
}

// PoolGet records that a pool has handed the object out. Unless sure, the call that did may have been recorded already.
//
//go:norace
func PoolGet(object any, sure bool, stack goruntime.Stack) {
	k, address := pooledKey(object)
	goruntime.HideSync()
	if address != nil && sampledAt(uintptr(address)) {
		id := callstack.Of(stack)
		s, it := lockItem(k)
		if it == nil && s.size < maxDrawn {
			it = s.add(k, resource.Pooled)
		}
		if it != nil && (sure || it.owed == 0) {
			// One that is out twice, as after a second Put, will come back twice.
			if it.owed++; k.space == arraySpace {
				it.owed = 1
			}
			it.acquired = id
			it.hold(nil)
		}
		if sure {
			s.gets++
		}
		s.leave()
	}
	goruntime.ShowSync()
}

// PoolPut records that the object goes into the pool.
//
//go:norace
func PoolPut(pool, object any, stack goruntime.Stack) {
	k, address := pooledKey(object)
	goruntime.HideSync()
	if address != nil && sampledAt(uintptr(address)) {
		id, into := callstack.Of(stack), uintptr(wordsOf(pool).Data)
		s, it := lockItem(k)
		switch s.puts++; {
		case it == nil:
			it = s.add(k, resource.Pooled)
		case it.owed > 0:
			it.owed--
		case it.collected(), k.space == arraySpace && it.pool != into: // a pool of spare headers may still show the array
			it.acquired = 0
		default:
			it.overreleased(id, reflect.TypeOf(object).String())
			id = 0
		}
		if it.owed == 0 && id != 0 {
			it.released, it.pool = id, into
			it.hold(address)
		}
		s.leave()
	}
	goruntime.ShowSync()
}
