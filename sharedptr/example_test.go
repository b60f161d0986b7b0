package sharedptr_test

import (
	"fmt"

	"github.com/refleak/refleak/sharedptr"
)

func Example() {
	first := sharedptr.New("buffer", func(name string) { fmt.Println("recycled", name) })
	second := first.Get()
	first.Put()
	fmt.Println("still using", second.Value())
	second.Put()
	// Output:
	// still using buffer
	// recycled buffer
}

// A child is an ordinary field, which the parent's destroy function puts.
func ExampleNew_child() {
	type cursor struct{ file sharedptr.Ptr[string] }

	file := sharedptr.New("data.db", func(name string) { fmt.Println("closed", name) })
	c := sharedptr.New(&cursor{file.Get()}, func(c *cursor) { c.file.Reset() })
	file.Put()
	fmt.Println("reading", c.Value().file.Value())
	c.Put()
	// Output:
	// reading data.db
	// closed data.db
}

func ExampleWeak() {
	p := sharedptr.New("tile", nil)
	cached := p.Weak()
	if tile, ok := cached.Get(); ok {
		fmt.Println("hit:", tile.Value())
		tile.Put()
	}
	p.Put()
	if tile, ok := cached.Get(); ok {
		tile.Put()
	} else {
		fmt.Println("miss")
	}
	// Output:
	// hit: tile
	// miss
}

func ExampleSlot() {
	retire := func(version string) { fmt.Println("retired", version) }
	var current sharedptr.Slot[string]
	current.Store(sharedptr.New("v1", retire))

	reader := current.Load()
	current.Store(sharedptr.New("v2", retire))
	fmt.Println("reading", reader.Value())
	reader.Put()

	current.Store(sharedptr.Ptr[string]{})
	// Output:
	// reading v1
	// retired v1
	// retired v2
}
