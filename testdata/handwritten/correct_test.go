package handwritten

import (
	"sync"
	"testing"
	"unsafe"
)

var fixture = NewField()

func TestCorrectUse(t *testing.T) {
	child := NewField()
	parent := NewTyped(child)
	child.Unref()
	locked := NewLocked(t)
	var wg sync.WaitGroup
	for range 8 {
		parent.Retain()
		locked.Acquire()
		wg.Go(func() {
			defer parent.Release()
			defer locked.Release()
			for range 100 {
				p := GetPooled()
				p.Ref()
				p.Unref()
				p.Unref()
				if parent.TryRetain() {
					parent.Release()
				}
			}
		})
	}
	parent.Release()
	locked.Release()
	wg.Wait()

	NewMoved().Release()
	NewNamed().Unref()
	hidden := NewHidden()
	if snapshot := Snapshot(map[string]*Hidden{"": hidden}, ""); snapshot.refs != 1 {
		t.Errorf("the count is %d", snapshot.refs)
	}
	hidden.Discard()
	shifted := NewShifted()
	shifted.Ref()
	shifted.Unref()
	shifted.Unref()
	fixture.Ref()
	fixture.Unref()
}

func TestCorrectProgramIsUnchanged(t *testing.T) {
	if line := Line(); line != 62 {
		t.Errorf("line 62 is now %d", line)
	}
	if size := unsafe.Sizeof(Pooled{}); size != 4*unsafe.Sizeof(uintptr(0)) {
		t.Errorf("Pooled now has %d bytes", size)
	}
	var sink *Field
	if n := testing.AllocsPerRun(50, func() { sink = NewField(); sink.Unref() }); n > 2 {
		t.Errorf("%v allocations", n)
	}
}
