package main

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"
)

// An operation acts on pending timer i, and leaves it pending.
type operation struct {
	name   string
	target string // on one goroutine
	do     func(s subject, i int, d time.Duration)
}

var operations = []operation{
	{"stop and re-arm", ">= 2x", func(s subject, i int, d time.Duration) { s.stop(i); s.rearm(i, d) }},
	{"Reset", ">= 1x", func(s subject, i int, d time.Duration) { s.reset(i, d) }},
	{"stop and start a new timer", ">= 1x", func(s subject, i int, d time.Duration) { s.stop(i); s.start(i, d) }},
}

// someDelay is long enough that nothing fires during a run.
func someDelay(random uint64) time.Duration {
	const spread = 1 << 38 // about 4.6 minutes
	return time.Minute + time.Duration(random%spread)
}

// filled opens a library with size pending timers, all made by this goroutine.
// It also returns the heap bytes that each takes, apart from the caller's handle.
func filled(lib library, size int) (s subject, bytesEach float64) {
	s = lib.open(size, func() { panic("a timer fired early") })
	time.Sleep(20 * time.Millisecond) // lets the previous subject's goroutines end, and its memory go
	before := liveHeap()
	for i := range size {
		s.start(i, someDelay(rand.Uint64()))
	}
	return s, (liveHeap() - before) / float64(size)
}

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// timeOperation returns the median wall time of op, in nanoseconds. Each
// goroutine picks timers at random from its own share.
func timeOperation(s subject, size, goroutines int, op operation) float64 {
	const (
		rounds    = 5
		roundTime = 50 * time.Millisecond
		stride    = 1024
	)
	share := size / goroutines
	samples := make([]float64, rounds)
	for round := range samples {
		counts := make([]int, goroutines)
		began := time.Now()
		var wg sync.WaitGroup
		for g := range goroutines {
			wg.Go(func() {
				var random rand.PCG
				random.Seed(rand.Uint64(), 0)
				for time.Since(began) < roundTime {
					for range stride {
						r := random.Uint64()
						op.do(s, g*share+int((r>>32)*uint64(share)>>32), someDelay(r*r))
					}
					counts[g] += stride
				}
			})
		}
		wg.Wait()
		elapsed, total := time.Since(began), 0
		for _, n := range counts {
			total += n
		}
		samples[round] = float64(elapsed) / float64(total)
	}
	return quantile(samples, 0.5)
}

func quantile(samples []float64, q float64) float64 {
	slices.Sort(samples)
	return samples[int(q*float64(len(samples)))]
}
