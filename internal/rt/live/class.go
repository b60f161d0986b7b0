package live

import (
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/goruntime"
)

// A class is what the counts at one place in objects of one type have in common.
type class struct {
	name   string       // of the type
	owner  reflect.Type // a pointer to the object that holds the count, or nil if that is unknown
	offset uintptr      // of the count in that object
	// points says that the object has, at offset, only a pointer to the count. Others may share that, so it is no owner.
	points bool
	field  *field // nil for a refcnt.Count

	typeWord unsafe.Pointer
	next     *class // in its bucket
}

// classes is a hash table by type, to which entries are only ever added.
var classes [1 << 10]atomic.Pointer[class]

//go:norace
func classBucket(typeWord unsafe.Pointer) *atomic.Pointer[class] {
	return &classes[hashAddress(uintptr(typeWord))>>54]
}

//go:norace
func wordsOf(v any) goruntime.Interface { return *(*goruntime.Interface)(unsafe.Pointer(&v)) }

// classOf returns the class of the count at counter. The owner may be any value, or nil.
//
//go:norace
func classOf(f *field, owner any, counter unsafe.Pointer) *class {
	words := wordsOf(owner)
	offset := uintptr(counter) - uintptr(words.Data)
	for c := classBucket(words.Type).Load(); c != nil; c = c.next {
		if c.typeWord == words.Type && c.field == f && c.offset == offset && c.owner != nil {
			return c
		}
	}
	c := class{name: "refcnt.Count", field: f, typeWord: words.Type}
	if f != nil {
		c.name = f.Type
	}
	if t := reflect.TypeOf(owner); t != nil {
		if f == nil || t.Kind() != reflect.Pointer || t.Elem().Name() != "" {
			c.name = t.String()
		}
		if t.Kind() == reflect.Pointer && offset < t.Elem().Size() {
			c.owner, c.offset = t, offset
		} else if f != nil && t.Kind() == reflect.Pointer {
			c.offset, c.points = pointerTo(uintptr(counter)-uintptr(f.Offset), words.Data, t.Elem().Size())
		}
	}
	for bucket := classBucket(words.Type); ; {
		c.next = bucket.Load()
		for known := c.next; known != nil; known = known.next {
			if known.typeWord == c.typeWord && known.field == f && known.offset == c.offset && known.points == c.points && (known.owner == nil) == (c.owner == nil) {
				return known
			}
		}
		added := new(class)
		if *added = c; bucket.CompareAndSwap(c.next, added) {
			return added
		}
	}
}

// pointerTo returns the offset of the word in the object that has the address.
//
//go:norace
//go:nocheckptr
func pointerTo(address uintptr, object unsafe.Pointer, size uintptr) (offset uintptr, found bool) {
	for ; object != nil && offset+goruntime.WordSize <= size; offset += goruntime.WordSize {
		if *(*uintptr)(unsafe.Add(object, offset)) == address {
			return offset, true
		}
	}
	return 0, false
}

// object returns a pointer to the object that holds the count at counter, or nil.
func (c *class) object(counter unsafe.Pointer) any {
	if counter == nil || c.owner == nil {
		return nil
	}
	words := goruntime.Interface{Type: c.typeWord, Data: unsafe.Add(counter, -int(c.offset))}
	return *(*any)(unsafe.Pointer(&words))
}

// isPartOf reports whether other knows more of the object than c does.
//
//go:norace
func (c *class) isPartOf(other *class) bool {
	return other.owner != nil && (c.owner == nil || c.owner.Elem().Size() < other.owner.Elem().Size())
}
