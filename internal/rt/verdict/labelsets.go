package verdict

import (
	"cmp"
	"maps"
	"slices"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/report"
)

// A label such as a request's id never repeats, so a tally cannot keep every
// value. It judges each key by itself, so that the ids cost no other label its
// count: {client=a, request=17} and {client=a, request=18} become two of
// {client=a, request=report.NotKept}.
const (
	// keptValues is how many of a key's commonest values a stack keeps.
	keptValues = 256
	// keptSingles is how far that list goes on with values of one reference
	// each. The oldest come first, being the likeliest leaks.
	keptSingles = 64
	// keptSets bounds the combinations of a stack's values.
	keptSets = 1024
	// spareGroups is how many groups a tally takes on before it first forgets a
	// value. Only a value that is still rare by then can lose any of its count.
	spareGroups = 16 << 10
)

// forgetRareLabels bounds t's memory. Each call is paid for by as many new groups as it keeps.
func (t *tally) forgetRareLabels() {
	if len(t.order) < 2*t.compacted+spareGroups {
		return
	}
	t.order, t.last = withoutRareLabels(t.order), nil
	clear(t.groups)
	for _, g := range t.order {
		t.groups[g.groupKey] = g
	}
	t.compacted = len(t.order)
}

// withoutRareLabels returns the groups as they are with only the values worth
// keeping. It changes none of them.
func withoutRareLabels(groups []*group) []*group {
	kept := make([]*group, 0, len(groups))
	labelled := map[callstack.ID][]*group{}
	for _, g := range groups {
		if g.labels == "" {
			kept = append(kept, g)
		} else {
			labelled[g.stack] = append(labelled[g.stack], g)
		}
	}
	for _, stack := range slices.Sorted(maps.Keys(labelled)) {
		kept = append(kept, trimStack(labelled[stack])...)
	}
	return kept
}

func trimStack(groups []*group) []*group {
	if len(groups) <= keptSingles {
		return groups
	}
	ranks := rankValues(groups)
	for limit := keptValues; limit > 0; limit /= 2 {
		trimmed, sets := regroup(groups, func(set labelSet) labelSet {
			return set.replacing(func(l goruntime.Label) bool {
				rank, common := ranks[l]
				return !common || rank >= limit
			})
		})
		if sets <= keptSets {
			return trimmed
		}
	}
	// Even the keys do not repeat.
	trimmed, _ := regroup(groups, func(labelSet) labelSet { return labelSet(appendLabel(nil, report.NotKept, report.NotKept)) })
	return trimmed
}

// rankValues gives each value worth keeping its place among those of its key.
func rankValues(groups []*group) map[goruntime.Label]int {
	type weight struct {
		goruntime.Label
		count, born int64
	}
	var weights []weight
	index := make(map[goruntime.Label]int, len(groups))
	for _, g := range groups {
		for l := range g.labels.all {
			at, seen := index[l]
			if !seen {
				at, index[l] = len(weights), len(weights)
				weights = append(weights, weight{Label: l, born: g.born})
			}
			weights[at].count += g.count
			weights[at].born = min(weights[at].born, g.born)
		}
	}
	slices.SortStableFunc(weights, func(a, b weight) int {
		return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.born, b.born))
	})
	ranks, next := map[goruntime.Label]int{}, map[string]int{}
	for _, w := range weights {
		if rank := next[w.Key]; w.Value != report.NotKept && (rank < keptSingles || rank < keptValues && w.count > 1) {
			ranks[w.Label] = rank
			next[w.Key]++
		}
	}
	return ranks
}

// regroup adds up copies of the groups under new labels, and counts the distinct sets.
func regroup(groups []*group, relabel func(labelSet) labelSet) (merged []*group, sets int) {
	byKey, distinct := map[groupKey]*group{}, map[labelSet]bool{}
	for _, g := range groups {
		key := g.groupKey
		key.labels = relabel(key.labels)
		if sum := byKey[key]; sum != nil {
			sum.absorb(g.count, g.bytes, g.born)
			continue
		}
		sum := *g
		sum.groupKey = key
		byKey[key], distinct[key.labels], merged = &sum, true, append(merged, &sum)
	}
	return merged, len(distinct)
}
