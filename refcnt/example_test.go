package refcnt_test

import (
	"fmt"
	"sync"

	"github.com/refleak/refleak/refcnt"
)

type segment struct {
	refs refcnt.Count
	name string
}

func openSegment(name string) *segment {
	s := &segment{name: name}
	s.refs.Init(s)
	return s
}

func (s *segment) Retain() { s.refs.Inc() }

func (s *segment) Release() {
	if s.refs.Dec() {
		fmt.Println("unmapped", s.name)
	}
}

func Example() {
	s := openSegment("0001.log")
	s.Retain()
	s.Release()
	fmt.Println("still open")
	s.Release()
	// Output:
	// still open
	// unmapped 0001.log
}

func ExampleCount_DecAndLock() {
	var mu sync.Mutex
	table := map[string]*segment{"0001.log": openSegment("0001.log")}

	if s := table["0001.log"]; s.refs.DecAndLock(&mu) {
		delete(table, s.name)
		mu.Unlock()
	}
	fmt.Println(len(table))
	// Output: 0
}
