package pairing

import "github.com/refleak/refleak/internal/rt/report"

// Closeness says how much of their call path two stacks share, from the
// outermost frame: two for each call in common, and one more if they then part
// within one function. Stacks of goroutines that do different jobs share nothing.
func Closeness(x, y []report.Frame) int {
	score := 0
	for i, j := len(x)-1, len(y)-1; i >= 0 && j >= 0 && x[i].Function == y[j].Function; i, j = i-1, j-1 {
		if x[i].Line != y[j].Line {
			return score + 1
		}
		score += 2
	}
	return score
}

// CanUndo reports whether a release may have come after an acquire, given their
// positions in a history. That lists stacks by their first change, so only a
// release that was made once is known to have come before all that follows it.
func CanUndo(acquire, release int, delta int64) bool { return acquire < release || delta < -1 }
