// Package pairing matches the releases of one count with its acquires. It
// knows nothing of the evidence: the tracker brings what the run shows, and
// the refleak command adds what the source shows.
package pairing

import (
	"slices"
)

// A Fit is the evidence that a release undoes an acquire, the weightiest
// first. More is better, and no amount of one kind outweighs an earlier kind.
type Fit [8]int

// A Result says, for each change of a history, what became of it.
type Result struct {
	// Left is how much of the change found no partner.
	Left []int64
	// Pairs are in the order of their evidence, the best first.
	Pairs []Pair
}

// A Pair is some references of one acquire that one release gave up.
type Pair struct {
	Acquire, Release int
	Count            int64
	Fit              Fit
}

// Match pairs the negative deltas with the positive ones, the best fit first.
// Pairs whose first firm kinds of evidence are equal count as equally sure, so
// that one of them gives way if that lets another release find a partner too.
func Match(deltas []int64, firm int, fit func(acquire, release int) Fit) Result {
	m := matching{left: make([]int64, len(deltas))}
	for i, delta := range deltas {
		m.left[i] = max(delta, -delta)
		for j, other := range deltas {
			if delta > 0 && other < 0 {
				m.pairs = append(m.pairs, Pair{Acquire: i, Release: j, Fit: fit(i, j)})
			}
		}
	}
	slices.SortStableFunc(m.pairs, func(a, b Pair) int { return slices.Compare(b.Fit[:], a.Fit[:]) })
	for start, end := 0, 0; start < len(m.pairs); start = end {
		for end < len(m.pairs) && slices.Equal(m.pairs[start].Fit[:firm], m.pairs[end].Fit[:firm]) {
			p := &m.pairs[end]
			m.take(p, min(m.left[p.Acquire], m.left[p.Release]))
			end++
		}
		m.makeRoom(m.pairs[start:end])
	}
	return Result{m.left, slices.DeleteFunc(m.pairs, func(p Pair) bool { return p.Count == 0 })}
}

type matching struct {
	left  []int64
	pairs []Pair
}

func (m *matching) take(p *Pair, n int64) {
	p.Count += n
	m.left[p.Acquire] -= n
	m.left[p.Release] -= n
}

// makeRoom finds partners for the releases that are left, by moving others to acquires that fit them as surely.
func (m *matching) makeRoom(class []Pair) {
	for i := range class {
		wanted := &class[i]
		for j := 0; j < len(class) && m.left[wanted.Release] > 0; j++ {
			taken := &class[j]
			if taken.Acquire != wanted.Acquire || taken.Count == 0 {
				continue
			}
			for k := range class {
				if other := &class[k]; other.Release == taken.Release {
					n := min(m.left[wanted.Release], taken.Count, m.left[other.Acquire])
					m.take(taken, -n)
					m.take(other, n)
					m.take(wanted, n)
				}
			}
		}
	}
}

// If returns one if b holds, and otherwise zero.
func If(b bool) int {
	if b {
		return 1
	}
	return 0
}
