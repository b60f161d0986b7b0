package verdict

import (
	"slices"

	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/pairing"
	"github.com/refleak/refleak/internal/rt/report"
)

// unmatched returns the acquires that most likely lack their release, oldest first.
func unmatched(h *live.History, holders []*root) []reference {
	return leftovers(h, matchHeld(h, holders).Left)
}

// matchHeld pairs a history. Acquires that the holders are sure to have made are outstanding, and take no part.
func matchHeld(h *live.History, holders []*root) pairing.Result {
	changes := slices.Clone(h.Changes)
	held := reserve(h, holders, changes)
	held = append(held, reserveFixtures(changes, h.Balance-int64(len(held)))...)
	result := match(changes, experienceSoFar())
	for _, i := range held {
		result.Left[i]++
	}
	return result
}

// match pairs each release with the acquire that the run has most evidence for. The
// refleak command does it again with the source, so this is the last word only without that.
func match(changes []live.Change, past *experience) pairing.Result {
	const firm = 3
	deltas, stacks, callers := make([]int64, len(changes)), make([][]report.Frame, len(changes)), make([][]caller, len(changes))
	for i, c := range changes {
		deltas[i], stacks[i], callers[i] = c.Delta, c.Stack.Frames(), callersOf(c.Stack)
	}
	return pairing.Match(deltas, firm, func(i, j int) pairing.Fit {
		acquire, release := changes[i], changes[j]
		return pairing.Fit{
			pairing.If(pairing.CanUndo(i, j, release.Delta)),
			pairing.If(testOf(acquire.Labels) == testOf(release.Labels)),
			// The call that took the reference was still running.
			pairing.If(isSameCall(stacks[i], stacks[j], 0))*2 + pairing.If(i > 0 && isSameCall(stacks[i], stacks[j], 1)),
			// Such an object has ended at zero before. An acquire that no such object had is the likelier leak.
			pairing.If(past.together(acquire.Stack, release.Stack)),
			kinship(callers[i], callers[j], i == 0),
			pairing.Closeness(stacks[i], stacks[j]),
			pairing.If(past.has(acquire.Stack)),
			pairing.If(acquire.Delta == -release.Delta),
		}
	})
}

// isSameCall reports whether the stacks part at a frame, in one call of one
// function. That is frame 1 for a function that calls Retain and Release.
func isSameCall(acquire, release []report.Frame, frame int) bool {
	return len(release) == len(acquire) && pairing.Closeness(acquire, release) == 2*(len(acquire)-1-frame)+1
}

// describe returns a history with its stacks named, and with what became of each change.
func describe(h *live.History, holders []*root) []report.Change {
	changes, result := h.Describe(), matchHeld(h, holders)
	for _, p := range slices.Backward(result.Pairs) {
		changes[p.Release].Undoes = p.Acquire + 1
	}
	apportion(leftovers(h, result.Left), holders, func(ref *reference, holder *root) {
		if holder != nil {
			changes[ref.change].Held += ref.count
		} else {
			changes[ref.change].Unreleased += ref.count
		}
	})
	return changes
}

// reserve takes out of changes the increments that holders are sure of, and returns their indices.
func reserve(h *live.History, holders []*root, changes []live.Change) (held []int) {
	for _, holder := range holders {
		best, bestScore := -1, -1
		for i, c := range h.Changes {
			if c.Delta < 0 || changes[i].Delta == 0 || i > 0 && isUndone(h, c) {
				continue
			}
			if score, sure := holder.claim(c.Stack, i == 0); sure && score > bestScore {
				best, bestScore = i, score
			}
		}
		if best >= 0 && int64(len(held)) < h.Balance {
			changes[best].Delta--
			held = append(held, best)
		}
	}
	return held
}

// isUndone reports whether the very call that made the increment gave it up again.
func isUndone(h *live.History, increment live.Change) bool {
	return slices.ContainsFunc(h.Changes, func(c live.Change) bool {
		return c.Delta == -increment.Delta && isSameCall(increment.Stack.Frames(), c.Stack.Frames(), 1)
	})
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
		ref := reference{stack: c.Stack, typ: h.Type, count: left[i], born: c.Born, labels: c.Labels, history: h, change: i}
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
