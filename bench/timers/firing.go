package main

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// firingCPU returns, for each library, the process's CPU time per fired timer, in nanoseconds, when size
// timers fall due at random within spread. The libraries take turns, since the cost of waking the process drifts,
// and in a random order, since each pays for some of what the one before has left behind.
func firingCPU(libs []library, size int, spread time.Duration) []float64 {
	samples := make([][]float64, len(libs))
	for range min(max(100_000/size, 1), 31) {
		for _, i := range rand.Perm(len(libs)) {
			// Starting the timers is not measured, so it has to end before the first is due.
			for lead := 15*time.Millisecond + time.Duration(size)*time.Microsecond; ; lead *= 2 {
				if sample, ok := fireOnce(libs[i], size, lead, spread); ok {
					samples[i] = append(samples[i], sample)
					break
				}
			}
		}
	}
	medians := make([]float64, len(libs))
	for i := range libs {
		medians[i] = quantile(samples[i], 0.5)
	}
	return medians
}

func fireOnce(lib library, size int, lead, spread time.Duration) (cpuEach float64, ok bool) {
	var fired atomic.Int64
	done := make(chan time.Duration, 1)
	s := lib.open(size, func() {
		if fired.Add(1) == int64(size) {
			done <- processCPU()
		}
	})
	defer s.close()
	first := time.Now().Add(lead)
	for i := range size {
		s.start(i, max(time.Until(first), tick)+rand.N(spread+1))
	}
	runtime.GC()
	time.Sleep(time.Until(first) - 3*tick)
	began := processCPU()
	if fired.Load() > 0 {
		return 0, false
	}
	return float64(<-done-began) / float64(size), true
}

func processCPU() time.Duration {
	var usage syscall.Rusage
	must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// lateness returns how many microseconds after its deadline each of 10,000
// timers ran. They are started together and fall due over a second.
func lateness(afterFunc func(time.Duration, func())) []float64 {
	late := make([]float64, 10_000)
	var wg sync.WaitGroup
	wg.Add(len(late))
	for i := range late {
		delay := 20*time.Millisecond + rand.N(time.Second)
		deadline := time.Now().Add(delay)
		afterFunc(delay, func() {
			late[i] = float64(time.Since(deadline)) / float64(time.Microsecond)
			wg.Done()
		})
	}
	wg.Wait()
	return late
}
