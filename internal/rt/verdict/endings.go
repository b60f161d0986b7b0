package verdict

import (
	"cmp"
	"slices"
	"sync"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
)

// An experience is what the objects that have ended show. A nil one knows nothing.
type experience struct {
	// lives has, for each stack, the ended lives that it took part in, by rising index.
	lives map[callstack.ID][]int
	asked sync.Map // the answers of together
}

var learned struct {
	sync.Mutex
	version int32
	past    *experience
}

// experienceSoFar returns what the objects that have ended show. It learns
// anew only once there is an eighth more to learn, since a check asks for every object.
func experienceSoFar() *experience {
	learned.Lock()
	defer learned.Unlock()
	if version := live.EndingsVersion(); version > learned.version+learned.version/8 {
		learned.version, learned.past = version, &experience{lives: map[callstack.ID][]int{}}
		for i, e := range live.Endings() {
			for _, c := range e.Changes {
				learned.past.lives[c.Stack] = append(learned.past.lives[c.Stack], i)
			}
		}
	}
	return learned.past
}

// has reports whether an object that ended at zero has had the change.
func (e *experience) has(stack callstack.ID) bool { return e != nil && len(e.lives[stack]) > 0 }

// together reports whether one has had both changes.
func (e *experience) together(x, y callstack.ID) bool {
	if !e.has(x) || !e.has(y) {
		return false
	}
	if known, ok := e.asked.Load([2]callstack.ID{x, y}); ok {
		return known.(bool)
	}
	both := slices.ContainsFunc(e.lives[x], func(life int) bool { _, found := slices.BinarySearch(e.lives[y], life); return found })
	e.asked.Store([2]callstack.ID{x, y}, both)
	return both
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
