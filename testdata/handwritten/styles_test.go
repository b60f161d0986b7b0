package handwritten

import (
	"fmt"
	"reflect"
	"slices"
	"sync"
	"testing"
)

var table = grow(nil, "fixture", 9)

func grow(slots []Slot, name string, n int) []Slot {
	for i := range n {
		slots = append(slots, Slot{name: fmt.Sprint(name, i)})
		slots[len(slots)-1].Ref()
	}
	return slots
}

func TestCorrectMovesInContainers(*testing.T) {
	slots := append(grow(nil, "slot", 20), Slot{refs: 1}, Literal("last"))
	slots[3].Ref()
	slices.Reverse(slots)
	slots[len(slots)-4].Unref()
	for len(slots) > 0 {
		slots[0].Unref()
		slots = slots[:copy(slots, slots[1:])]
	}
}

func TestCorrectCopies(*testing.T) {
	for _, makeSlot := range []func(string) Slot{Literal, Result, Local} {
		s := makeSlot("copy")
		before, again := s, s
		_ = before.name + again.name

		byName := map[string]Slot{"": makeSlot("in a map")}
		taken := byName[""]
		taken.Unref()

		passed := make(chan Slot, 1)
		passed <- s
		received := <-passed
		received.Unref()
	}
	quick := slices.Clone([]Quick{*NewQuick()})
	quick[0].Unref()
}

func TestCorrectCountsThatStayAboveZero(*testing.T) {
	q := NewQuick()
	q.Ref()
	q.Unref()
	q.Unref()
	for range 2 {
		GetListed().Unref()
	}
	NewMarked().Unref()
	m := NewMarked()
	m.Seal()
	m.Unref()
	(&Link{1, &Link{1, &Link{refs: 1}}}).Unref()
	(&Layered{refs: 1}).Unref()
	Intern().Unref()
	new(Optional).Unref()
	OpenStored().Close()
	OpenStored().Pin()
	new(Abandoned).Ref()
}

func TestCorrectSamples(t *testing.T) {
	got := GetListed()
	defer got.Unref()
	want := Listed{refs: 1}
	if *got != want || !reflect.DeepEqual(got, &Listed{refs: 1}) || reflect.TypeOf(new(Shifted)) == nil {
		t.Error("not as expected")
	}
}

func TestLeakAmongMoves(*testing.T) {
	a := Literal("a") // want lost
	b := Local("b")   // want lost
	_ = a.name + b.name
	Result("c") // want lost
}

func TestLeakPastAShortcut(*testing.T) {
	q := NewQuick()
	defer q.Unref()
	func() { q.Ref() }() // want lost
	Intern()             // want held
}

func TestLeakOfALiteralWithoutItsType(*testing.T) {
	fields := []*Field{
		{refs: 1},
		{refs: 1}, // want lost
	}
	fields[0].Unref()
}

func TestCorrectRowOfATable(t *testing.T) {
	for _, row := range []Listed{{refs: 1}} {
		t.Log(row.refs)
	}
}

func TestLeakBesideAGuardedRelease(*testing.T) {
	l := &Layered{refs: 1} // want lost
	l.data = nil
	(&Layered{refs: 1}).Close()
}

func TestLeakOfALastOwner(*testing.T) {
	s := &Shared{refs: 1} // want lost
	func() {
		s.Ref()
		defer s.Unref()
	}()
}

// Neither a flag nor a test that counts allocations makes an object excuse another.
func TestLeakBesideUntrackedObjects(*testing.T) {
	NewMarked() // want lost

	sealed, touched := NewMarked(), NewMarked()
	sealed.Seal()
	sealed.Unseal()
	sealed.Unref()
	var made []*Marked
	testing.AllocsPerRun(1, func() {
		touched.Ref()
		touched.Unref()
		made = append(made, NewMarked())
	})
	for _, m := range append(made, touched) {
		m.Unref()
	}
}

func TestLeakBesideAWipedObject(*testing.T) {
	w := &Wiped{refs: 1} // want lost
	w.data = nil
	(&Wiped{refs: 1}).Unref()
}

// Under -race a pool drops objects at random, so it tries until it has kept one.
func TestLeakFromAPoolInEachForm(*testing.T) {
	var p sync.Pool
	for ok := false; !ok; {
		p.Put(&Pooled{refs: 1})
		_, ok = p.Get().(*Pooled) // want lost
	}
	for {
		p.Put(&Pooled{refs: 1})
		if v := p.Get(); v != nil { // want lost
			v.(*Pooled).data = nil
			return
		}
	}
}

func TestCorrectReleaseAfterAForcedClose(*testing.T) {
	h := NewHidden()
	h.Ref()
	h.Discard()
	h.Unref()
}
