package blame

import (
	"slices"

	"github.com/refleak/refleak/internal/rt/report"
)

// This file mends the mistakes in pairing that only the source shows.

// An increment is a stack that raised a count, maybe for the first time.
type increment struct {
	stack []report.Frame
	first bool
}

// guiltyStacks returns the increment to blame for each stack that the tracker left unmatched.
func (c *Chooser) guiltyStacks(sites []report.Site) map[string]increment {
	guilty := map[string]increment{}
	for _, s := range sites {
		for _, t := range s.Traces {
			if len(t.History) == 0 || !s.Verdict.IsLive() {
				continue
			}
			birth, key := t.History[0].Stack, report.StackKey(t.Stack)
			if key == report.StackKey(birth) || s.Verdict != report.Indirect && c.isBorrowed(t) {
				guilty[key] = increment{birth, true}
			}
			if key == report.StackKey(birth) && s.Verdict != report.Indirect {
				if stack := c.forgottenResult(t); stack != nil {
					guilty[key] = increment{stack, false}
				}
			}
		}
	}
	return guilty
}

// isBorrowed recognizes one mistake. A
// function borrows an object that was made during one of its calls, retains it
// and releases it. Its release was then matched with the first reference, which
// it never had, and that is the one that is left.
func (c *Chooser) isBorrowed(t report.Trace) bool {
	borrower, birth := c.owner(t.Stack, false), t.History[0].Stack
	if c.owner(birth, true) == borrower || !slices.ContainsFunc(birth, func(f report.Frame) bool { return report.Declaration(f) == borrower }) {
		return false
	}
	return c.balance(borrower, t.History[1:], false) == 0
}

// forgottenResult recognizes the opposite mistake. The object's maker has
// released it, and that was matched with a reference that some method returned
// to another function, which released nothing. It returns that reference's stack.
func (c *Chooser) forgottenResult(t report.Trace) []report.Frame {
	maker := c.owner(t.Stack, true)
	if len(t.History) < 2 || c.balance(maker, t.History, true) != 0 {
		return nil
	}
	for _, change := range t.History[1:] {
		if change.Delta < 0 {
			continue
		}
		at := c.choose(change.Stack, false)
		frame := change.Stack[at]
		handedOut := at > 1 && lastName(change.Stack[at-1].Function) != lastName(change.Stack[0].Function)
		if handedOut && !c.inParent[report.Portable(frame)] && c.balance(report.Declaration(frame), t.History, true) > 0 {
			return change.Stack
		}
	}
	return nil
}

func (c *Chooser) owner(stack []report.Frame, first bool) string {
	return report.Declaration(stack[c.choose(stack, first)])
}

// balance adds up the references that a function came to own, and its releases.
func (c *Chooser) balance(function string, changes []report.Change, fromBirth bool) (balance int64) {
	for i, change := range changes {
		if change.Delta > 0 && c.owner(change.Stack, fromBirth && i == 0) == function ||
			change.Delta < 0 && report.Declaration(change.Stack[chooseRelease(change.Stack)]) == function {
			balance += change.Delta
		}
	}
	return balance
}
