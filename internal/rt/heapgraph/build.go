package heapgraph

import (
	"cmp"
	"reflect"
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/resource"
)

// The walk stops after this many objects or this many pointers, whichever
// comes first, plus an allowance for each member of the census.
const (
	maxObjects = 4 << 20
	maxSteps   = 64 << 20
)

// An object with more counts than this is a slab of counted objects. A pointer
// to it is a reference to none of them, and each of them may well have one.
const maxCountsPerObject = 4

// A region is count values of one shape, on behalf of a node.
type region struct {
	node  Node
	count int32
	start unsafe.Pointer
	shape *shape
}

type regionKey struct {
	start uintptr
	shape *shape
	count int32
}

type counterAt struct {
	address uintptr
	node    Node
}

type builder struct {
	graph    *Graph
	shapes   shapes
	members  []live.Member
	handles  map[uintptr]Node // made on first use: most values hold no handle
	counters []counterAt      // sorted by address, and likewise
	// lastFound is where in counters the last search ended.
	lastFound int
	// holders are the words known to point at a counted object. One may be
	// reached under two types, and still stands for one reference.
	holders map[uintptr]bool
	seen    map[regionKey]Node
	queue   []region
	edges   []edge
	nodes   Node
	steps   int
	// searching is set if the members are only some of those in the list.
	searching bool
}

// Build walks from the contents of each member, and from each of extra.
func Build(members []live.Member, extra []any) *Graph {
	b := newBuilder(members, len(members)+len(extra))
	if b.graph.Blind = len(members) > 0 && !layoutsHold(); !b.graph.Blind {
		// Memory outside the heap may have been unmapped.
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		var previous any
		for i := range members {
			switch contents := members[i].Contents(); {
			case members[i].Kind == resource.Handle:
				b.enter(Node(i), contents)
			case contents != nil && contents != previous: // an object with two counts has them side by side
				// A count is its object. There may be millions, so they are neither queued nor remembered.
				p, s := b.target(contents)
				b.scanRegion(region{Node(i), 1, p, s})
				previous = contents
			}
		}
		for i, contents := range extra {
			b.enter(Node(len(members)+i), contents)
		}
	}
	return b.finish()
}

func newBuilder(members []live.Member, nodes int) *builder {
	return &builder{
		graph: &Graph{opaque: map[Node]bool{}}, shapes: shapes{byType: map[reflect.Type]*shape{}}, members: members,
		holders: map[uintptr]bool{}, seen: map[regionKey]Node{},
		nodes: Node(nodes), steps: maxSteps + 16*len(members),
	}
}

// finish walks on from all that has been entered.
func (b *builder) finish() *Graph {
	for i := 0; i < len(b.queue) && b.steps >= 0; i++ {
		b.scanRegion(b.queue[i])
	}
	b.graph.index(int(b.nodes), b.edges)
	return b.graph
}

// enter starts at a pointer to the value that a handle shares.
func (b *builder) enter(node Node, contents any) {
	if contents != nil {
		p, s := b.target(contents)
		b.linkValue(node, p, s)
	}
}

func (b *builder) target(pointer any) (unsafe.Pointer, *shape) {
	v := reflect.ValueOf(pointer)
	return v.UnsafePointer(), b.shapes.of(v.Type().Elem())
}

// linkValue leads from a handle to the value that it shares.
func (b *builder) linkValue(from Node, p unsafe.Pointer, s *shape) {
	if !isBare(p, s) {
		b.link(from, p, s, 1)
	}
}

// link adds an edge to count values at p, which become a node when first seen.
func (b *builder) link(from Node, p unsafe.Pointer, s *shape, count int) {
	if p == nil || count <= 0 {
		return
	}
	// Values that lead nowhere matter only to a search, and only if it wants one of them.
	if len(s.slots) == 0 && (!b.searching || len(b.countersIn(uintptr(p), uintptr(count)*s.size)) == 0) {
		return
	}
	key := regionKey{uintptr(p), s, int32(min(count, maxSteps))}
	to, ok := b.seen[key]
	if !ok {
		if len(b.queue) > maxObjects+4*len(b.members) {
			b.graph.Truncated = true
			return
		}
		to = b.nodes
		b.nodes++
		b.seen[key] = to
		b.queue = append(b.queue, region{to, key.count, p, s})
	}
	b.edges = append(b.edges, edge{from, to})
}

// scanAs walks the value at p as a part of node, a count, unless it is the very object that Build walks.
func (b *builder) scanAs(node Node, p unsafe.Pointer, s *shape) {
	if len(s.slots) == 0 {
		return
	}
	if own := b.members[node].Contents(); own != nil && !b.searching {
		if start, shape := b.target(own); start == p && shape == s {
			return
		}
	}
	key := regionKey{uintptr(p), s, 0}
	if _, ok := b.seen[key]; !ok {
		b.seen[key] = node
		b.queue = append(b.queue, region{node, 1, p, s})
	}
}

// linkPointer follows the pointer p, read from the word at holder.
func (b *builder) linkPointer(from Node, holder uintptr, p unsafe.Pointer, s *shape) {
	inside := b.countersIn(uintptr(p), s.size)
	if len(inside) > maxCountsPerObject {
		b.linkSlab(from, p, s, inside)
		return
	}
	if len(inside) > 0 && !b.holders[holder] {
		b.holders[holder] = true
		for _, c := range inside {
			b.linkTracked(from, c.node)
		}
	}
	if len(inside) == 1 {
		b.scanAs(inside[0].node, p, s)
	} else {
		b.link(from, p, s, 1)
	}
}

// linkSlab leads to the counts through one node, however many point to the slab.
func (b *builder) linkSlab(from Node, p unsafe.Pointer, s *shape, inside []counterAt) {
	key := regionKey{uintptr(p), s, -1}
	slab, ok := b.seen[key]
	if !ok {
		slab = b.nodes
		b.nodes++
		b.seen[key] = slab
		for _, c := range inside {
			b.linkTracked(slab, c.node)
		}
		b.link(slab, p, s, 1)
	}
	b.edges = append(b.edges, edge{from, slab})
}

// linkHandle adds an edge if address is that of a live handle's token.
func (b *builder) linkHandle(from Node, address uintptr) bool {
	if b.handles == nil {
		b.handles = map[uintptr]Node{}
		for i := range b.members {
			if b.members[i].Kind == resource.Handle {
				b.handles[b.members[i].Address()] = Node(i)
			}
		}
	}
	to, ok := b.handles[address]
	if ok {
		b.linkTracked(from, to)
	}
	return ok
}

// linkUntyped looks for something tracked at an address of unknown type.
func (b *builder) linkUntyped(from Node, address uintptr) {
	if b.linkHandle(from, address) {
		return
	}
	const farthestCount = 4096 // from the start of its object
	if near := b.countersIn(address, farthestCount); len(near) > 0 {
		if owner := b.members[near[0].node].Contents(); owner != nil && reflect.ValueOf(owner).Pointer() == address {
			b.linkTracked(from, near[0].node)
		}
	}
}

func (b *builder) linkTracked(from, to Node) {
	if from != to {
		b.edges = append(b.edges, edge{from, to})
		b.graph.Linked = true
	}
}

func (b *builder) markOpaque(n Node) {
	b.graph.opaque[n], b.graph.Linked = true, true
}

func (b *builder) countersIn(start, size uintptr) []counterAt {
	if b.counters == nil {
		b.counters = make([]counterAt, 0, len(b.members))
		for i := range b.members {
			if m := &b.members[i]; m.Kind == resource.Count && m.Address() != 0 {
				b.counters = append(b.counters, counterAt{m.Address(), Node(i)})
			}
		}
		slices.SortFunc(b.counters, func(x, y counterAt) int { return cmp.Compare(x.address, y.address) })
	}
	byAddress := func(c counterAt, a uintptr) int { return cmp.Compare(c.address, a) }
	// Members are scanned from the top down, so most searches end just before the last one's.
	first := max(0, b.lastFound-1)
	if first >= len(b.counters) || b.counters[first].address < start || first > 0 && b.counters[first-1].address >= start {
		first, _ = slices.BinarySearchFunc(b.counters, start, byAddress)
	}
	b.lastFound = first
	// Counts do not overlap, so few can fit in a small object.
	rest := b.counters[first:]
	n, _ := slices.BinarySearchFunc(rest[:min(uintptr(len(rest)), size)], start+size, byAddress)
	return rest[:n]
}
