package handwritten

import (
	"errors"
	"testing"
)

func TestLeakEachForm(t *testing.T) {
	NewField()   // want lost
	NewLocked(t) // want lost
	GetPooled()  // want lost
	NewMoved()   // want lost
	NewShifted() // want lost
	NewNamed()   // want lost
}

func TestLeakParent(*testing.T) {
	child := NewField()
	defer child.Unref()
	NewTyped(child) // want lost
}

func TestLeakOneOfSeveral(t *testing.T) {
	l := NewLocked(t)
	defer l.Release()
	borrow := func() {
		l.Acquire()
		defer l.Release()
	}
	borrow()
	l.Acquire() // want lost
	borrow()
}

func TestLeakOnFixture(*testing.T) {
	fixture.Ref() // want held
}

func open(size int) (*Field, error) {
	f := NewField() // want lost
	f.data = f.data[:0]
	if size < 0 {
		return nil, errors.New("negative size")
	}
	return f, nil
}

func TestLeakOnErrorPath(*testing.T) {
	f, err := open(-1)
	if err != nil {
		return
	}
	defer f.Unref()
}

func copyOf(*Field) *Field {
	scratch := NewField() // want lost
	result := NewField()
	copy(result.data, scratch.data)
	return result
}

func TestLeakOfAnotherValueOfTheResultsType(*testing.T) { copyOf(nil).Unref() }

func TestReleaseTwice(*testing.T) {
	f := NewField()
	f.Unref()
	f.Unref() // want overreleased
}

func inspect(f *Field) {
	f.Ref()
	defer f.Unref()
}

func newInspected() *Typed {
	t := &Typed{child: NewField()} // want indirect
	t.refs.Store(1)
	inspect(t.child)
	return t
}

func TestLeakParentOfABorrowedChild(*testing.T) {
	newInspected() // want lost
}
