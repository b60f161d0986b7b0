package verdict

import (
	"cmp"
	"slices"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/heapgraph"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/resource"
)

// A folding tells the leaks that are causes from those that follow from them.
type folding struct {
	*census
	// within picks the members that may fold under a root.
	within  func(heapgraph.Node) bool
	reached []bool
	// holders has, for a member, one root for each pointer to it from a leaked object.
	holders map[heapgraph.Node][]*root
	cycles  map[heapgraph.Node][]callstack.ID
	stack   []visit
}

// A visit is a node, with the root that it was reached from.
type visit struct {
	node heapgraph.Node
	root *root
}

func (c *census) newFolding(within func(heapgraph.Node) bool) *folding {
	return &folding{
		census: c, within: within, reached: make([]bool, c.graph.Len()),
		holders: map[heapgraph.Node][]*root{}, cycles: map[heapgraph.Node][]callstack.ID{},
	}
}

func (c *census) isMember(n heapgraph.Node) bool { return int(n) < len(c.members) }

func (c *census) isCount(n heapgraph.Node) bool {
	return c.isMember(n) && c.members[n].Kind == resource.Count
}

func (c *census) rootAt(n heapgraph.Node) *root {
	if !c.isMember(n) {
		return c.remnants[int(n)-len(c.members)].root
	}
	if refs := c.referencesOf(&c.members[n], nil); len(refs) > 0 {
		return rootOf(&refs[0])
	}
	return &root{stack: callstack.Unknown()} // it has been given up meanwhile
}

// where returns the members and remnants that f picks.
func (c *census) where(f func(heapgraph.Node) bool) []heapgraph.Node {
	picked := func(yield func(heapgraph.Node) bool) {
		for n := range heapgraph.Node(len(c.status)) {
			if f(n) && !yield(n) {
				return
			}
		}
	}
	var size int // a slice that grew to millions would leave four times as much garbage
	for range picked {
		size++
	}
	return slices.AppendSeq(make([]heapgraph.Node, 0, size), picked)
}

// under folds whatever the given roots lead to under them.
func (f *folding) under(roots []heapgraph.Node) {
	for _, n := range roots {
		f.reached[n] = true
	}
	for _, n := range roots {
		if len(f.graph.Edges(n)) > 0 {
			f.spread(n, f.rootAt(n))
		}
	}
}

func (f *folding) spread(from heapgraph.Node, r *root) {
	f.stack = append(f.stack[:0], visit{from, r})
	for len(f.stack) > 0 {
		n, r := f.stack[len(f.stack)-1].node, f.stack[len(f.stack)-1].root
		f.stack = f.stack[:len(f.stack)-1]
		if f.isCount(n) {
			first, _ := f.members[n].First()
			r = r.via(first)
		}
		for _, to := range f.graph.Edges(n) {
			if f.isMember(to) {
				isRoot := f.reached[to] && f.holders[to] == nil
				if isRoot || !f.within(to) {
					continue
				}
				f.holders[to] = append(f.holders[to], r)
			}
			if !f.reached[to] {
				f.reached[to] = true
				f.stack = append(f.stack, visit{to, r})
			} else if !f.isMember(to) && f.isCount(n) {
				f.share(to, r)
			}
		}
	}
}

// share deals with a slice that another leaked object has too. Each of them may
// have taken its own references to the counts in it.
func (f *folding) share(slice heapgraph.Node, r *root) {
	const longest = 1024 // keeps many owners of one large table from costing their product
	if edges := f.graph.Edges(slice); len(edges) <= longest {
		sharer := r.via(r.parent)
		sharer.sharing = true
		for _, to := range edges {
			isRoot := f.reached[to] && f.holders[to] == nil
			if f.isCount(to) && f.within(to) && !isRoot {
				f.holders[to] = append(f.holders[to], sharer)
			}
		}
	}
}

// resolve finds the roots among the candidates that nothing has reached yet,
// and folds the rest under them.
func (f *folding) resolve(candidates []heapgraph.Node) {
	if !f.graph.Linked {
		return
	}
	isCandidate := make([]bool, f.graph.Len())
	for _, n := range candidates {
		isCandidate[n] = true
	}
	for _, component := range f.graph.Components(candidates) {
		var knot []heapgraph.Node
		for _, n := range component {
			if isCandidate[n] && !f.reached[n] {
				knot = append(knot, n)
			}
		}
		switch {
		case len(knot) == 0:
		case len(component) == 1:
			f.underLastPin(knot[0])
		default:
			f.untie(knot, component)
		}
	}
}

// underLastPin deals with a member that nothing visible holds. If it died when
// a root was let go, it is that root's; unless it is of the roots' own kind,
// and so more likely was dropped by the program just then.
func (f *folding) underLastPin(n heapgraph.Node) {
	pin, ok := f.lastPin[n]
	if first, _ := f.members[n].First(); !ok || f.droppedAt[first] {
		f.under([]heapgraph.Node{n})
		return
	}
	r := f.rootAt(pin)
	f.reached[n], f.holders[n] = true, []*root{r}
	f.spread(n, r)
}

// untie deals with members that lead back to themselves. Handles that do so
// are a cycle. A pointer to a counted object need not be a reference, though,
// as with a child's pointer to its parent: so if a count has more references
// than the knot has pointers to it, or none but its first, it is the root.
func (f *folding) untie(knot, component []heapgraph.Node) {
	slices.SortFunc(knot, func(a, b heapgraph.Node) int { return cmp.Compare(f.firstBorn(a), f.firstBorn(b)) })
	pointers := map[heapgraph.Node]int64{}
	for _, n := range component {
		for _, to := range f.graph.Edges(n) {
			pointers[to]++
		}
	}
	var counts int
	var surplus, unshared []heapgraph.Node
	for _, n := range knot {
		if !f.isCount(n) {
			continue
		}
		switch h := f.members[n].History(&f.scratch); {
		case h.Balance > pointers[n]:
			surplus = append(surplus, n)
		case hasOnlyFirst(h):
			unshared = append(unshared, n)
		}
		counts++
	}
	if suspects := append(surplus, unshared...); len(suspects) > 0 {
		f.under(suspects[:1])
		return
	}
	if counts < len(knot) || counts > 1 {
		var stacks []callstack.ID
		for _, n := range knot {
			if stack := f.rootAt(n).stack; !slices.Contains(stacks, stack) {
				stacks = append(stacks, stack)
			}
		}
		for _, n := range knot {
			f.cycles[n] = stacks
		}
	}
	f.under(knot)
}

// hasOnlyFirst reports whether every later reference has been given up.
func hasOnlyFirst(h *live.History) bool {
	return h.Balance == 1 && unmatched(h, nil)[0].stack == h.Changes[0].Stack
}

func (c *census) firstBorn(n heapgraph.Node) int64 {
	_, born := c.members[n].First()
	return born
}
