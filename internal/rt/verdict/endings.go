package verdict

import (
	"cmp"
	"slices"
	"sync"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
)

// An experience has, for each stack, the ended lives that it took part in, by rising index.
type experience map[callstack.ID][]int

var learned struct {
	sync.Mutex
	version int32
	lives   experience
}

// experienceSoFar returns what the objects that have ended show. It learns
// anew only once there is an eighth more to learn, since a check asks for every object.
func experienceSoFar() experience {
	learned.Lock()
	defer learned.Unlock()
	if version := live.EndingsVersion(); version > learned.version+learned.version/8 {
		learned.version, learned.lives = version, experience{}
		for i, e := range live.Endings() {
			for _, c := range e.Changes {
				learned.lives[c.Stack] = append(learned.lives[c.Stack], i)
			}
		}
	}
	return learned.lives
}

// together reports whether an object that ended at zero has had both changes.
func (e experience) together(x, y callstack.ID) bool {
	few, many := e[x], e[y]
	if len(few) > len(many) {
		few, many = many, few
	}
	return slices.ContainsFunc(few, func(life int) bool { _, found := slices.BinarySearch(many, life); return found })
}

// maxPairs bounds what a program hands over to explain its findings.
const maxPairs = 1024

// pairsLike returns the pairs of the ended objects whose acquires are most like those in the findings' histories.
func pairsLike(sites []report.Site) []report.Pair {
	types, acquires := map[string]bool{}, prefixTree{}
	for _, s := range sites {
		for _, t := range s.Traces {
			for _, c := range t.History {
				if c.Delta > 0 && s.Verdict != report.Indirect {
					types[s.Type] = true
					acquires.add(c.Stack)
				}
			}
		}
	}
	if len(types) == 0 {
		return nil
	}
	index := map[[2]callstack.ID]int{}
	var pairs []report.Pair
	for _, e := range live.Endings() {
		if !types[e.Type] {
			continue
		}
		for _, p := range match(e.Changes, nil).Pairs {
			acquire, release := e.Changes[p.Acquire].Stack, e.Changes[p.Release].Stack
			at, ok := index[[2]callstack.ID{acquire, release}]
			if !ok {
				at, index[[2]callstack.ID{acquire, release}] = len(pairs), len(pairs)
				pairs = append(pairs, report.Pair{Acquire: acquire.Frames(), Release: release.Frames()})
			}
			pairs[at].Count += p.Count * e.Times
		}
	}
	pairs = slices.DeleteFunc(pairs, func(p report.Pair) bool { return acquires.shared(p.Acquire) == 0 })
	slices.SortStableFunc(pairs, func(a, b report.Pair) int { return cmp.Compare(acquires.shared(b.Acquire), acquires.shared(a.Acquire)) })
	return pairs[:min(len(pairs), maxPairs)]
}

// A prefixTree holds stacks, from their innermost frames.
type prefixTree map[report.Frame]prefixTree

func (t prefixTree) add(stack []report.Frame) {
	for _, f := range stack {
		if t[f] == nil {
			t[f] = prefixTree{}
		}
		t = t[f]
	}
}

// shared returns the most inner frames that stack has in common with one in the tree.
func (t prefixTree) shared(stack []report.Frame) (n int) {
	for n < len(stack) && t[stack[n]] != nil {
		t, n = t[stack[n]], n+1
	}
	return n
}
