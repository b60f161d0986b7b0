package main

import (
	"math/rand/v2"
	"runtime"
	"slices"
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

// Delays are long enough that nothing fires during a run.
const usualDelay = 5 * time.Minute

func someDelay(random uint64) time.Duration {
	const spread = 1 << 38 // about 4.6 minutes
	return time.Minute + time.Duration(random%spread)
}

// bytesEach returns the heap that a pending timer takes, apart from the caller's handle.
func bytesEach(lib library, size int) float64 {
	s := lib.open(size, neverCalled)
	defer s.close()
	time.Sleep(20 * time.Millisecond) // lets the previous subject's goroutines end, and its memory go
	before := liveHeap()
	for i := range size {
		s.start(i, someDelay(rand.Uint64()))
	}
	return (liveHeap() - before) / float64(size)
}

func neverCalled() { panic("a timer fired early") }

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// A workload is an operation, and how its timers and delays are picked.
type workload struct {
	operation
	// atRandom picks both timer and delay at random. Otherwise timers take turns
	// and have one delay, as the time-outs of a server's connections do.
	atRandom bool
}

// timeWorkloads returns the median wall time of each workload's operation, in
// nanoseconds. Each goroutine starts its share of the timers, and works on those.
func timeWorkloads(lib library, size, goroutines int, workloads []workload) []float64 {
	const (
		rounds    = 5
		roundTime = 30 * time.Millisecond
	)
	s := lib.open(size, neverCalled)
	defer s.close()
	orders, counts := make([]chan workload, goroutines), make(chan int)
	for g := range orders {
		orders[g] = make(chan workload)
		defer close(orders[g])
		go func() {
			w := worker{subject: s, first: g * size / goroutines, share: size / goroutines}
			w.random.Seed(rand.Uint64(), 0)
			for i := range w.share {
				s.start(w.first+i, someDelay(rand.Uint64()))
			}
			counts <- 0
			for load := range orders[g] {
				counts <- w.work(load, roundTime)
			}
		}()
	}
	collect := func() (total int) {
		for range goroutines {
			total += <-counts
		}
		return total
	}
	collect()
	runtime.GC()

	var medians []float64
	for _, load := range workloads {
		samples := make([]float64, rounds)
		for round := range samples {
			began := time.Now()
			for _, order := range orders {
				order <- load
			}
			total := collect()
			samples[round] = float64(time.Since(began)) / float64(total)
		}
		medians = append(medians, quantile(samples, 0.5))
	}
	return medians
}

type worker struct {
	subject      subject
	first, share int
	turn         int
	random       rand.PCG
	_            [64]byte // keeps two workers off one cache line
}

func (w *worker) work(load workload, duration time.Duration) (count int) {
	const stride = 1024
	for began := time.Now(); time.Since(began) < duration; count += stride {
		for range stride {
			delay := usualDelay
			if load.atRandom {
				r := w.random.Uint64()
				w.turn, delay = int((r>>38)*uint64(w.share)>>26), someDelay(r)
			} else if w.turn++; w.turn == w.share {
				w.turn = 0
			}
			load.do(w.subject, w.first+w.turn, delay)
		}
	}
	return count
}

func quantile(samples []float64, q float64) float64 {
	slices.Sort(samples)
	return samples[int(q*float64(len(samples)))]
}
