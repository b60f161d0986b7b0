// Package kv has one of each shape of declared pair.
package kv

import (
	"errors"
	"unsafe"
)

type DB struct{ iterators map[*iterator]bool }

type Releaser interface{ Release() }

type Iterator interface {
	Releaser
	Next() bool
}

type iterator struct{ db *DB }

func (db *DB) NewIterator() Iterator {
	it := &iterator{db}
	if db.iterators == nil {
		db.iterators = map[*iterator]bool{}
	}
	db.iterators[it] = true
	return it
}

func (it *iterator) Next() bool { return false }
func (it *iterator) Release()   { delete(it.db.iterators, it) }

// No rule names the functions that make a File.
type File struct{ name string }

func Open(name string) (*File, error) {
	if name == "" {
		return nil, errors.New("no name")
	}
	return newFile(name), nil
}

func newFile(name string) *File { return &File{name} }

var standard = &File{"standard"}

func Standard() *File { return standard }

func (f *File) Close() error { return nil }

// A Lease guards itself against a second Return.
type Lease struct {
	returned bool
	_        *int
}

func NewLease() *Lease { return new(Lease) }

func (l *Lease) Return() {
	if l.returned {
		return
	}
	l.returned = true
}

func Malloc(n int) unsafe.Pointer { return unsafe.Pointer(&make([]byte, n)[0]) }
func Free(p unsafe.Pointer)       {}

var slots [8]bool

// OpenSlot hands the lowest number out again and again, zero too.
func OpenSlot() (int, bool) {
	for i, used := range slots {
		if !used {
			slots[i] = true
			return i, true
		}
	}
	return 0, false
}

func CloseSlot(slot int) { slots[slot] = false }

type Allocator interface {
	Allocate(n int) []byte
	Deallocate(b []byte)
}

type Heap struct{}

func (Heap) Allocate(n int) []byte { return make([]byte, n) }
func (Heap) Deallocate(b []byte)   {}

type Logged struct{ Inner Allocator }

func (l Logged) Allocate(n int) []byte { return l.Inner.Allocate(n) }
func (l Logged) Deallocate(b []byte)   { l.Inner.Deallocate(b) }

//refleak:owned
func Pin() *int64 { return new(int64) }

//refleak:consume p
func Unpin(p *int64) {}
