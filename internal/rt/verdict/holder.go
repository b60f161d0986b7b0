package verdict

import (
	"maps"
	"slices"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/heapgraph"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/resource"
)

// holderNames says what keeps each stack's references within reach.
type holderNames struct {
	// variables is nil in a program that the go command has built alone.
	variables []resource.Variable
	byStack   map[callstack.ID]string
	// restUntil spaces out the searches of a running program, each of which may cross its whole heap.
	restUntil int64
}

// AddVariables lets the search for holders start from these too.
func AddVariables(root *resource.Variables) {
	state.Lock()
	defer state.Unlock()
	seen := map[*resource.Variables]bool{}
	var variables []resource.Variable
	for queue := []*resource.Variables{root}; len(queue) > 0; queue = queue[1:] {
		if !seen[queue[0]] {
			seen[queue[0]] = true
			variables, queue = append(variables, queue[0].Own...), append(queue, queue[0].Imported...)
		}
	}
	// Of two ways of one length the first is named, and the main package is the last to come here.
	state.names.variables = append(variables, state.names.variables...)
}

// renew finds the holders of a few of each stack's objects, and keeps the commonest.
func (h *holderNames) renew(c *census) {
	const restFactor = 500
	start := goruntime.Nanotime()
	if len(h.variables) == 0 || start < h.restUntil {
		return
	}
	members, byStack := c.someOfEachStack()
	h.byStack = map[callstack.ID]string{}
	if len(members) == 0 {
		return
	}
	found := heapgraph.FindHolders(h.variables, members)
	for stack, indices := range byStack {
		votes := map[string]int{}
		for _, i := range indices {
			if name := nameOf(found, i, &members[i]); name != "" {
				votes[name]++
			}
		}
		if len(votes) > 0 {
			h.byStack[stack] = slices.MaxFunc(slices.Sorted(maps.Keys(votes)), func(a, b string) int { return votes[a] - votes[b] })
		}
	}
	end := goruntime.Nanotime()
	h.restUntil = end + restFactor*(end-start)
}

func nameOf(found heapgraph.Holders, i heapgraph.Node, m *live.Member) string {
	switch {
	case found.Paths[i] != "":
		return found.Paths[i]
	// It may have been released meanwhile, or copied to an address that is not known.
	case !found.Complete, !m.Pin(), m.Kind == resource.Count && m.History(new(live.History)).Moves:
		return ""
	case found.Opaque:
		return "only a goroutine, a closure or a context: no variable of your code leads to it"
	}
	return "only a goroutine: no variable of your code leads to it"
}

// someOfEachStack returns living members, pinned, and those with a reference of each stack by their index.
func (c *census) someOfEachStack() (members []live.Member, byStack map[callstack.ID][]heapgraph.Node) {
	const perStack = 16
	byStack = map[callstack.ID][]heapgraph.Node{}
	for i := range c.members {
		m, next := c.members[i], heapgraph.Node(len(members))
		if c.status[i] != alive || m.Kept {
			continue
		}
		for _, ref := range c.referencesOf(&m, nil) {
			if len(byStack[ref.stack]) < perStack && m.Pin() {
				byStack[ref.stack], members = append(byStack[ref.stack], next), append(members[:next], m)
			}
		}
	}
	return members, byStack
}
