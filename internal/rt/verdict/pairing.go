package verdict

import (
	"cmp"
	"slices"

	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
)

// unmatched returns the increments that most likely lack their decrement,
// oldest first. Each decrement cancels the increment that related code made,
// and among those the one that shares the deepest call path with it. Increments
// that the holders are sure to have made are outstanding, and take no part.
func unmatched(h *live.History, holders []*root) []reference {
	left := make([]int64, len(h.Changes))
	stacks, callers := make([][]report.Frame, len(h.Changes)), make([][]caller, len(h.Changes))
	for i, c := range h.Changes {
		stacks[i], callers[i] = c.Stack.Frames(), callersOf(c.Stack)
	}
	var pairs []pair
	for i, c := range h.Changes {
		left[i] = max(c.Delta, -c.Delta)
		for j, d := range h.Changes {
			if c.Delta > 0 && d.Delta < 0 {
				pairs = append(pairs, pair{
					inc: i, dec: j, sameTest: testOf(c.Labels) == testOf(d.Labels), possible: i < j || d.Delta < -1,
					kinship: kinship(callers[i], callers[j], i == 0), closeness: closeness(stacks[i], stacks[j]),
				})
			}
		}
	}
	held := reserve(h, holders, left)
	slices.SortStableFunc(pairs, closestFirst)
	for len(pairs) > 0 {
		// Among equally close pairs, an increment that has a partner of its own
		// already is the likelier to be short of one: it goes last.
		end := 1
		for end < len(pairs) && closestFirst(pairs[0], pairs[end]) == 0 {
			end++
		}
		tied := pairs[:end]
		slices.SortStableFunc(tied, func(a, b pair) int {
			return falseFirst(left[a.inc] < h.Changes[a.inc].Delta, left[b.inc] < h.Changes[b.inc].Delta)
		})
		for _, p := range tied {
			n := min(left[p.inc], left[p.dec])
			left[p.inc] -= n
			left[p.dec] -= n
		}
		pairs = pairs[end:]
	}
	for _, i := range held {
		left[i]++
	}
	return leftovers(h, left)
}

// reserve takes out of left the increments that holders are sure of, and returns their indices.
func reserve(h *live.History, holders []*root, left []int64) (held []int) {
	for _, holder := range holders {
		best, bestScore := -1, -1
		for i, c := range h.Changes {
			if c.Delta < 0 || left[i] == 0 || i > 0 && isUndone(h, c) {
				continue
			}
			if score, sure := holder.claim(c.Stack, i == 0); sure && score > bestScore {
				best, bestScore = i, score
			}
		}
		if best >= 0 && int64(len(held)) < h.Balance {
			left[best]--
			held = append(held, best)
		}
	}
	return held
}

// isUndone reports whether the very call that made the increment gave it up again.
func isUndone(h *live.History, increment live.Change) bool {
	up := increment.Stack.Frames()
	return slices.ContainsFunc(h.Changes, func(c live.Change) bool {
		down := c.Stack.Frames()
		return c.Delta == -increment.Delta && len(up) > 1 && len(down) == len(up) && closeness(up, down) == 2*(len(up)-2)+1
	})
}

type pair struct {
	inc, dec  int
	sameTest  bool
	possible  bool // the decrement did not come before the increment
	kinship   int
	closeness int
}

func closestFirst(a, b pair) int {
	return cmp.Or(falseFirst(!a.possible, !b.possible), falseFirst(!a.sameTest, !b.sameTest),
		cmp.Compare(b.kinship, a.kinship), cmp.Compare(b.closeness, a.closeness))
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// leftovers makes references of what pairing left over. If history was
// dropped, that differs from the balance, and the newest increments make it up.
func leftovers(h *live.History, left []int64) []reference {
	var refs []reference
	var sum int64
	for i, c := range h.Changes {
		if c.Delta < 0 {
			continue
		}
		ref := reference{stack: c.Stack, typ: h.Type, count: left[i], born: c.Born, labels: c.Labels, history: h}
		if h.Dropped > 0 {
			ref.labels = nil // too uncertain to blame a test
		}
		refs, sum = append(refs, ref), sum+left[i]
	}
	refs[len(refs)-1].count += max(0, h.Balance-sum)
	refs = dropOldest(refs, max(0, sum-h.Balance))
	if len(refs) > 0 {
		refs[0].bytes = h.Bytes
	}
	return refs
}

// closeness scores how much of their call path two stacks share, from the
// outermost frame: two for each call in common, and one more if they then part
// within one function.
func closeness(x, y []report.Frame) int {
	score := 0
	for i, j := len(x)-1, len(y)-1; i >= 0 && j >= 0 && x[i].Function == y[j].Function; i, j = i-1, j-1 {
		if x[i].Line != y[j].Line {
			return score + 1
		}
		score += 2
	}
	return score
}
