//go:build refleak

package main

import (
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/refleak/refleak/bench/internal/timing"
	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/tracker"
)

var benchmarks = []benchmark{
	{"Get+Put, 10 deep" + walk, timing.Versus(timing.TenDeep(getPut), timing.PprofPeer, timing.TenDeep(timing.AddRemove), walkTarget)},
	{"Get+Put, allocations", allocations("<= 1")},
	{"Get+Put, two goroutines", timing.Versus(timing.Deep(10, 2, getPut), "one goroutine", timing.TenDeep(getPut), ">= 1.6x")},
	{"Inc+Dec, 10 deep", timing.Versus(timing.TenDeep(incDec), timing.PprofPeer, timing.TenDeep(timing.AddRemove), ">= 8x")},
	{"New+Put", timing.Versus(timing.TenDeep(newPut), "Arrow CheckedAllocator", timing.TenDeep(arrowBuffer), ">= 4x")},
	{"Get+Put, sample=128", sampled},
	{"Get+Put, 30 deep", timing.Versus(timing.Deep(30, 1, getPut), timing.PprofPeer, timing.Deep(30, 1, timing.AddRemove), "")},
	{"Get+Put, recursion 500 deep", timing.Versus(timing.Deep(500, 1, getPut), timing.PprofPeer, timing.Deep(500, 1, timing.AddRemove), "")},
	{"Get+Put, 10,000 goroutines", timing.Versus(many(getPut), timing.PprofPeer, many(timing.AddRemove), "")},
	{"Get+Put, one hot object", hotObject},
	{"Get here, Put on another goroutine", timing.Versus(timing.TenDeep(handOver), timing.PprofPeer, timing.TenDeep(pprofHandOver), "")},
	{"Get+Put, 131,072 distinct stacks", func(name string) {
		timing.Versus(scattered(getPutOnce), timing.PprofPeer, scattered(addRemoveOnce), "")(name)
	}},
	{"at a million live", atAMillion},
	{"Snapshot, ten million live", atTenMillion},
	{"Check, with a 2 GB heap", largeHeap},
}

var payload = make([]byte, 64)

// Both sides allocate the 64 bytes that they then share.
func newPut(n int) {
	for range n {
		sharedptr.New(make([]byte, len(payload)), nil).Put()
	}
}

func arrowBuffer(n int) {
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	for range n {
		b := memory.NewResizableBuffer(allocator)
		b.Resize(len(payload))
		b.Release()
	}
}

func configure(settings string) {
	if err := tracker.Configure(settings); err != nil {
		panic(err)
	}
}

// sampled spreads its calls over many objects, so that the tracked ones weigh
// what they would in a program.
func sampled(name string) {
	configure("sample=128")
	defer configure("sample=1")
	const objects, turns = 4096, 64
	ptrs, plain := make([]sharedptr.Ptr[int], objects), make([]*padded, objects)
	for i := range ptrs {
		ptrs[i], plain[i] = sharedptr.New(i, nil), newPadded()
	}
	timing.Versus(timing.TenDeep(func(n int) {
		for i := range n {
			ptrs[i/turns%objects].Get().Put()
		}
	}), "two atomic adds", timing.TenDeep(func(n int) {
		for i := range n {
			o := plain[i/turns%objects]
			o.plain.Add(1)
			o.plain.Add(-1)
		}
	}), ">= 0.5x")(name)
	putAll(ptrs)
}

func putAll[T any](ptrs []sharedptr.Ptr[T]) {
	for _, p := range ptrs {
		p.Put()
	}
}

// many gives each of its goroutines a hundred turns, so that starting them does not drown the rest.
func many(l timing.Loop) timing.Loop {
	const turns = 100
	return func(n int) {
		goroutines := min(10_000, n/turns+1)
		timing.Deep(4, goroutines, l)(n)
	}
}

func hotObject(name string) {
	p := sharedptr.New(0, nil)
	defer p.Put()
	timing.Versus(timing.Deep(10, 2, func(n int) {
		for range n {
			p.Get().Put()
		}
	}), timing.PprofPeer, timing.Deep(10, 2, timing.AddRemove), "")(name)
}

// relay passes what take returns to another goroutine, in batches, to be given up there.
func relay[T any](n int, take func() T, giveUp func(T)) {
	const batchSize = 256
	batches, done := make(chan []T, 4), make(chan bool)
	go func() {
		for batch := range batches {
			for _, v := range batch {
				giveUp(v)
			}
		}
		close(done)
	}()
	for ; n > 0; n -= batchSize {
		batch := make([]T, min(n, batchSize))
		for i := range batch {
			batch[i] = take()
		}
		batches <- batch
	}
	close(batches)
	<-done
}

func handOver(n int) {
	p := sharedptr.New(0, nil)
	defer p.Put()
	relay(n, p.Get, sharedptr.Ptr[int].Put)
}

func pprofHandOver(n int) {
	relay(n, func() *int {
		key := new(int)
		timing.Profile.Add(key, 0)
		return key
	}, func(key *int) { timing.Profile.Remove(key) })
}

var shared = func() sharedptr.Ptr[int] {
	p := sharedptr.New(0, nil)
	p.Keep()
	return p
}()

func getPutOnce() { shared.Get().Put() }

func addRemoveOnce() {
	timing.Profile.Add(&shared, 0)
	timing.Profile.Remove(&shared)
}

// scattered calls f from one stack after another, out of 2^17.
func scattered(f func()) timing.Loop {
	const levels = 17
	next := 0
	l := timing.TenDeep(func(n int) {
		for range n {
			next++
			branch(next, levels, f)
		}
	})
	l(1 << levels) // the steady state: every stack has been seen
	return l
}

//go:noinline
func branch(path, levels int, f func()) {
	switch {
	case levels == 0:
		f()
	case path&1 == 0:
		branch(path>>1, levels-1, f)
	default:
		branch(path>>1, levels-1, f)
	}
}
