// Package timing times a loop beside its peer's.
package timing

import (
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"
	"time"

	"github.com/refleak/refleak/bench/internal/table"
)

// A Loop does something n times.
type Loop func(n int)

// Versus prints the Median cost of each loop, from alternating rounds.
func Versus(ours Loop, peerName string, peer Loop, target string) func(string) {
	return func(name string) {
		costs := nanoseconds(ours, peer)
		table.Row{Case: name, Unit: "ns", Ours: costs[0], Peer: peerName, Theirs: costs[1], Target: target}.Print()
	}
}

func nanoseconds(loops ...Loop) []float64 {
	const rounds, roundTime = 11, 60 * time.Millisecond
	counts, samples := make([]int, len(loops)), make([][]float64, len(loops))
	for i, l := range loops {
		for counts[i] = 16; Timed(func() { l(counts[i]) }) < roundTime/2; {
			counts[i] *= 2
		}
	}
	for range rounds {
		for i, l := range loops {
			samples[i] = append(samples[i], float64(Timed(func() { l(counts[i]) }))/float64(counts[i]))
		}
	}
	costs := make([]float64, len(loops))
	for i := range loops {
		costs[i] = Median(samples[i])
	}
	return costs
}

func Timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func Median(samples []float64) float64 {
	slices.Sort(samples)
	return samples[len(samples)/2]
}

// Deep runs l on goroutines of its own, each with that many frames above its calls.
// Inlined, it would have several copies, and a warm-up other stacks than a round.
//
//go:noinline
func Deep(frames, goroutines int, l Loop) Loop {
	return func(n int) {
		var wg sync.WaitGroup
		for range goroutines {
			wg.Go(func() { descend(frames, l, (n+goroutines-1)/goroutines) })
		}
		wg.Wait()
	}
}

//go:noinline
func descend(frames int, l Loop, n int) {
	// The count includes runtime.goexit, and the frame that l will add.
	if runtime.Callers(1, make([]uintptr, frames))+1 >= frames {
		l(n)
		return
	}
	descend(frames, l, n)
}

func TenDeep(l Loop) Loop { return Deep(10, 1, l) }

// PprofPeer names AddRemove.
const PprofPeer = "pprof.Profile"

// Profile is the one that AddRemove uses.
var Profile = pprof.NewProfile("references")

// AddRemove is the standard library's way to record a reference, and its end.
func AddRemove(n int) {
	key := new(int)
	for range n {
		Profile.Add(key, 0)
		Profile.Remove(key)
	}
}
