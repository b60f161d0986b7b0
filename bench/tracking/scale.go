//go:build refleak

package main

import (
	"io"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/refleak/refleak/bench/internal/table"
	"github.com/refleak/refleak/bench/internal/timing"
	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/tracker"
)

const million = 1_000_000

// fill makes each element the first reference to an object of its own.
func fill(ptrs []sharedptr.Ptr[int]) {
	timing.TenDeep(func(int) {
		for i := range ptrs {
			ptrs[i] = sharedptr.New(i, nil)
		}
	})(1)
}

func milliseconds(f func()) float64 {
	samples := make([]float64, 5)
	for i := range samples {
		runtime.GC()
		samples[i] = timing.Timed(f).Seconds() * 1000
	}
	return timing.Median(samples)
}

func heapBytes() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func snapshot() { tracker.Snapshot() }

func atAMillion(name string) {
	ptrs := make([]sharedptr.Ptr[int], million)
	before := heapBytes()
	fill(ptrs[:million/10])
	tenth := milliseconds(snapshot)
	fill(ptrs[million/10:])
	check := milliseconds(func() { _ = tracker.Check() })
	table.Row{Case: "bytes per reference and its object, " + name, Unit: "B", Ours: (heapBytes() - before) / million, Target: "<= 128 B"}.Print()

	whole := milliseconds(snapshot)
	table.Row{Case: "Snapshot, " + name, Unit: "ms", Ours: whole, Peer: "10 x that at 100,000", Theirs: 10 * tenth, Target: ">= 0.83x"}.Print()
	table.Row{Case: "longest Get during Snapshots, " + name, Unit: "ms", Ours: longestGet(), Target: "<= 5 ms"}.Print()
	putAll(ptrs)

	keys := make([]int, million)
	timing.TenDeep(func(int) {
		for i := range keys {
			timing.Profile.Add(&keys[i], 0)
		}
	})(1)
	writeTo := milliseconds(func() { _ = timing.Profile.WriteTo(io.Discard, 0) })
	for i := range keys {
		timing.Profile.Remove(&keys[i])
	}
	table.Row{Case: "Snapshot, " + name, Unit: "ms", Ours: whole, Peer: "pprof.Profile.WriteTo", Theirs: writeTo, Target: ">= 5x"}.Print()
	table.Row{Case: "Check, " + name, Unit: "ms", Ours: check}.Print()
}

// longestGet turns the collector off, whose pauses would be counted too.
func longestGet() float64 {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var done atomic.Bool
	go func() {
		for range 10 {
			snapshot()
		}
		done.Store(true)
	}()
	var longest time.Duration
	for !done.Load() {
		longest = max(longest, timing.Timed(getPutOnce))
	}
	return longest.Seconds() * 1000
}

func atTenMillion(name string) {
	configure("interval=1h")
	defer configure("interval=10s")
	ptrs := make([]sharedptr.Ptr[int], 10*million)
	fill(ptrs[:million])
	tenth := milliseconds(snapshot)
	fill(ptrs[million:])
	table.Row{Case: name, Unit: "ms", Ours: milliseconds(snapshot), Peer: "10 x that at a million", Theirs: 10 * tenth, Target: ">= 0.83x"}.Print()
	putAll(ptrs)
}

func largeHeap(name string) {
	type link struct {
		next *link
		_    [120]byte
	}
	chains := make([]*link, 1024)
	for i := range chains {
		for range 2 << 20 / 128 {
			chains[i] = &link{next: chains[i]}
		}
	}
	ptrs := make([]sharedptr.Ptr[int], 1000)
	fill(ptrs)
	check := milliseconds(func() { _ = tracker.Check() })
	table.Row{Case: name, Unit: "ms", Ours: check, Peer: "runtime.GC", Theirs: milliseconds(runtime.GC)}.Print()
	putAll(ptrs)
	runtime.KeepAlive(chains)
}
