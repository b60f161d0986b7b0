//go:build !refleak

package main

import (
	"sync"
	"unsafe"

	"github.com/refleak/refleak/bench/internal/table"
	"github.com/refleak/refleak/bench/internal/timing"
	"github.com/refleak/refleak/refcnt"
	"github.com/refleak/refleak/sharedptr"
)

var benchmarks = []benchmark{
	{"no tag: Get+Put", timing.Versus(timing.TenDeep(getPut), "two atomic adds", timing.TenDeep(twoAtomics), ">= 0.95x")},
	{"no tag: Inc+Dec", timing.Versus(timing.TenDeep(incDec), "two atomic adds", timing.TenDeep(twoAtomics), ">= 0.95x")},
	{"no tag: Get+Put, allocations", allocations("0")},
	{"no tag: size of Ptr and of Count", func(name string) {
		size := max(unsafe.Sizeof(sharedptr.Ptr[string]{}), unsafe.Sizeof(refcnt.Count{}))
		table.Row{Case: name, Unit: "B", Ours: float64(size), Target: "one word"}.Print()
	}},
	{"no tag: Slot.Load+Put, two goroutines", slotContention},
}

func slotContention(name string) {
	var slot sharedptr.Slot[int]
	slot.Store(sharedptr.New(0, nil))
	defer slot.Store(sharedptr.Ptr[int]{})
	var mu sync.RWMutex
	current := newPadded()
	timing.Versus(timing.Deep(10, 2, func(n int) {
		for range n {
			slot.Load().Put()
		}
	}), "RWMutex and atomics", timing.Deep(10, 2, func(n int) {
		for range n {
			mu.RLock()
			current.plain.Add(1)
			mu.RUnlock()
			current.plain.Add(-1)
		}
	}), "")(name)
}

func twoAtomics(n int) {
	o := newPadded()
	for range n {
		o.plain.Add(1)
		o.plain.Add(-1)
	}
}
