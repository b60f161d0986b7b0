package verdict

import (
	"slices"
	"strings"
	"sync"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/report"
)

// Call paths alone mislead where one object owns another: its constructor takes
// the reference and its destructor gives it up, on paths that part far out.
// But such code is written together, so it is known by function, type or file.

// A caller is a frame, reduced to what tells related code.
type caller struct {
	function string // that a closure is written in
	receiver string // empty for a plain function
	file     string
}

var knownCallers sync.Map // from a callstack.ID

func callersOf(stack callstack.ID) []caller {
	if known, ok := knownCallers.Load(stack); ok {
		return known.([]caller)
	}
	var callers []caller
	for _, f := range stack.Frames() {
		c := caller{function: report.Declaration(f), file: f.File}
		if i := strings.LastIndex(c.function, ")."); i >= 0 {
			c.receiver = c.function[:i]
		}
		callers = append(callers, c)
	}
	knownCallers.Store(stack, callers)
	return callers
}

// actor returns the code that wanted a change: the caller of Retain or Release.
func actor(stack []caller) caller { return stack[min(1, len(stack)-1)] }

func (c caller) isKin(other caller) bool {
	return c.file == other.file || c.receiver != "" && c.receiver == other.receiver
}

// isKin reports whether an increment was made by code that belongs with the constructor of an object.
func isKin(increment, birth []caller) bool {
	return actor(increment).isKin(birth[0]) || actor(increment).isKin(actor(birth))
}

// kinship scores how closely the code behind an increment and a decrement is
// related. A first reference may pass through any number of constructors, so
// any frame of its stack may be its owner.
func kinship(increment, decrement []caller, first bool) int {
	releaser, takers := actor(decrement), increment
	if !first {
		takers = []caller{actor(increment)}
	}
	switch {
	case slices.ContainsFunc(takers, func(c caller) bool { return c.function == releaser.function }):
		return 5
	case !first && releaser.receiver != "" && takers[0].receiver == releaser.receiver:
		return 4
	case !first && takers[0].isKin(releaser):
		return 3
	case first && slices.ContainsFunc(takers[1:], releaser.isKin):
		return 2
	case first:
		return 1
	}
	return 0
}
