package verdict

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// A label such as a request's id never repeats, so a tally keeps for each stack
// only the label sets of the oldest references, which are the likeliest leaks:
// at least this many sets, and at most twice as many. The rest are counted without labels.
const keptLabelSets = 64

type labelSets struct {
	groups map[string][]*group // by fingerprint
	// cutoff is when the oldest set that was turned out began.
	cutoff int64
}

// admit reports whether key's labels may have a group of their own.
func (t *tally) admit(key groupKey, born int64) bool {
	sets := t.labelSets[key.stack]
	if sets == nil {
		sets = &labelSets{groups: map[string][]*group{}, cutoff: math.MaxInt64}
		t.labelSets[key.stack] = sets
	}
	if sets.groups[key.labels] != nil {
		return true
	}
	if len(sets.groups) == 2*keptLabelSets && born < sets.cutoff {
		t.stripYounger(sets)
	}
	return born < sets.cutoff
}

// stripYounger moves the younger half of the sets to groups without labels.
func (t *tally) stripYounger(sets *labelSets) {
	born := func(labels string) int64 {
		return slices.MinFunc(sets.groups[labels], func(a, b *group) int { return cmp.Compare(a.born, b.born) }).born
	}
	younger := slices.SortedFunc(maps.Keys(sets.groups), func(a, b string) int { return cmp.Compare(born(a), born(b)) })[keptLabelSets:]
	sets.cutoff = born(younger[0])
	for _, labels := range younger {
		for _, g := range sets.groups[labels] {
			key := g.groupKey
			delete(t.groups, key)
			key.labels = ""
			bare := t.groups[key]
			if bare == nil {
				bare = t.insert(&group{groupKey: key, born: g.born, cycle: g.cycle, history: g.history})
			}
			bare.absorb(g.count, g.bytes, g.born)
			g.count = 0
		}
		delete(sets.groups, labels)
	}
	if len(t.order) > 2*len(t.groups) {
		t.all()
	}
}
