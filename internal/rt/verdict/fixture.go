package verdict

import (
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
)

// reserveFixtures takes out of changes up to most references that were made to last, and returns their indices.
// A borrower's release fits those as well as its own acquire, and which it is given to must not decide the answer.
// Only set-up, and a line of TestMain itself, are taken to give them up.
func reserveFixtures(changes []live.Change, most int64) (reserved []int) {
	if !slices.ContainsFunc(changes, func(c live.Change) bool { return isFixture(c.Stack) }) {
		return nil
	}
	lasting, torn := net(changes, isFixture), -net(changes, isTeardown)
	torn = max(0, min(torn, lasting))
	lasting = min(lasting-torn, most)
	untorn := torn
	for i := range changes {
		c := &changes[i]
		if isTeardown(c.Stack) && c.Delta < 0 {
			n := min(untorn, -c.Delta)
			c.Delta, untorn = c.Delta+n, untorn-n
		} else if isFixture(c.Stack) && c.Delta > 0 {
			n := min(torn, c.Delta)
			for c.Delta, torn = c.Delta-n, torn-n; c.Delta > 0 && int64(len(reserved)) < lasting; c.Delta-- {
				reserved = append(reserved, i)
			}
		}
	}
	return reserved
}

func net(changes []live.Change, counts func(callstack.ID) bool) (sum int64) {
	for _, c := range changes {
		if counts(c.Stack) {
			sum += c.Delta
		}
	}
	return sum
}

func isTeardown(stack callstack.ID) bool {
	frames := stack.Frames()
	return len(frames) > 1 && strings.HasSuffix(frames[1].Function, ".TestMain")
}

// isFixture reports whether the stack is one that sets up something for the whole process.
func isFixture(stack callstack.ID) bool {
	frames := stack.Frames()
	for i := range frames {
		if report.IsSetUp(frames[i]) && !isShortLived(frames[i:]) {
			return true
		}
	}
	return false
}

// isShortLived reports whether the frames start in a sync.Once of a line that has had one collected.
func isShortLived(frames []report.Frame) bool {
	const toCaller = 2 // past Do
	return report.IsSetUp(frames[0]) && !report.IsInit(frames[0]) && len(frames) > toCaller && live.OnceHasGone(frames[toCaller])
}

// framesOf returns a copy of the stack's frames, less that which would make a fixture of what a short-lived sync.Once has made.
func framesOf(stack callstack.ID) (kept []report.Frame) {
	frames := stack.Frames()
	for i, f := range frames {
		if !isShortLived(frames[i:]) {
			kept = append(kept, f)
		}
	}
	return kept
}
