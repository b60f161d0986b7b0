// Tracking times references beside their peers. It prints different rows with
// and without -tags refleak.
package main

import (
	"flag"
	"regexp"
	"slices"
	"time"

	"github.com/refleak/refleak/bench/internal/table"
)

type benchmark struct {
	name string
	run  func(name string)
}

func main() {
	only := flag.String("run", "", "time only the cases that match this regular `expression`")
	flag.Parse()
	pattern := regexp.MustCompile(*only)
	for _, b := range benchmarks {
		if pattern.MatchString(b.name) {
			b.run(b.name)
		}
	}
}

// A loop does something n times.
type loop func(n int)

// versus prints the median cost of each loop, from alternating rounds.
func versus(ours loop, peerName string, peer loop, target string) func(string) {
	return func(name string) {
		costs := nanoseconds(ours, peer)
		table.Row{Case: name, Unit: "ns", Ours: costs[0], Peer: peerName, Theirs: costs[1], Target: target}.Print()
	}
}

func nanoseconds(loops ...loop) []float64 {
	const rounds, roundTime = 11, 60 * time.Millisecond
	counts, samples := make([]int, len(loops)), make([][]float64, len(loops))
	for i, l := range loops {
		for counts[i] = 16; timed(func() { l(counts[i]) }) < roundTime/2; {
			counts[i] *= 2
		}
	}
	for range rounds {
		for i, l := range loops {
			samples[i] = append(samples[i], float64(timed(func() { l(counts[i]) }))/float64(counts[i]))
		}
	}
	costs := make([]float64, len(loops))
	for i := range loops {
		costs[i] = median(samples[i])
	}
	return costs
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func median(samples []float64) float64 {
	slices.Sort(samples)
	return samples[len(samples)/2]
}
