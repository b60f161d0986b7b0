// Package heapgraph finds out which tracked references lie inside which
// tracked objects, by following pointers from each object, with no annotation.
//
// The program keeps running meanwhile. So the walk never uses reflect.Value,
// which crashes on a map that is being written: it reads single words, guided
// by types. However a slice or an interface tears, it stays inside each
// allocation, and follows only what the collector would.
package heapgraph

import "slices"

// A Node is a member of the census, an extra object, or memory between them.
// Members are numbered as in the census, and the extra objects follow.
type Node = int32

// A Graph says what points to what. An edge into a count stands for one
// pointer to its object, and so for one reference.
type Graph struct {
	// Linked is false if no object can hold anything that is tracked.
	Linked bool
	// Truncated is set if the walk hit its limit, and edges are missing.
	Truncated bool
	// Blind is set if this runtime lays its memory out in a way that the walk does not know. There are then no edges.
	Blind bool

	start  []int32 // of each node's edges in to, and one more for the end
	to     []Node
	opaque map[Node]bool
}

type edge struct{ from, to Node }

// Len returns the number of nodes.
func (g *Graph) Len() int { return len(g.start) - 1 }

// Edges returns the nodes that n points to.
func (g *Graph) Edges(n Node) []Node { return g.to[g.start[n]:g.start[n+1]] }

func (g *Graph) index(nodes int, edges []edge) {
	g.start, g.to = make([]int32, nodes+1), make([]Node, len(edges))
	for _, e := range edges {
		g.start[e.from]++
	}
	for n := range nodes {
		g.start[n+1] += g.start[n]
	}
	for _, e := range slices.Backward(edges) {
		g.start[e.from]--
		g.to[g.start[e.from]] = e.to
	}
}

// Components returns the strongly connected components that can be reached
// from starts, each before those that it points to. It is Tarjan's algorithm,
// with a stack of its own because linked lists are deep.
func (g *Graph) Components(starts []Node) [][]Node {
	const finished = 1<<31 - 1
	type frame struct {
		node       Node
		order      int32
		next, base int
	}
	var (
		low        = make([]int32, g.Len())
		counter    int32
		open, done []Node
		path       []frame
		components [][]Node
	)
	enter := func(n Node) {
		counter++
		low[n] = counter
		path, open = append(path, frame{node: n, order: counter, base: len(open)}), append(open, n)
	}
	for _, start := range starts {
		if low[start] == 0 {
			enter(start)
		}
		for len(path) > 0 {
			f := &path[len(path)-1]
			if edges := g.Edges(f.node); f.next < len(edges) {
				if to := edges[f.next]; low[to] == 0 {
					enter(to)
				} else {
					low[f.node] = min(low[f.node], low[to])
					f.next++
				}
				continue
			}
			if low[f.node] == f.order {
				from := len(done)
				done = append(done, open[f.base:]...)
				for _, n := range done[from:] {
					low[n] = finished
				}
				components, open = append(components, slices.Clip(done[from:])), open[:f.base]
			}
			path = path[:len(path)-1]
		}
	}
	slices.Reverse(components)
	return components
}

// ReachOpaque tells, for every node that can be reached from starts, whether it
// leads to a closure or an unsafe.Pointer, behind which the walk may have
// missed something.
func (g *Graph) ReachOpaque(starts []Node) []bool {
	reach := make([]bool, g.Len())
	for _, component := range slices.Backward(g.Components(starts)) {
		opaque := slices.ContainsFunc(component, func(n Node) bool {
			return g.opaque[n] || slices.ContainsFunc(g.Edges(n), func(to Node) bool { return reach[to] })
		})
		for _, n := range component {
			reach[n] = opaque
		}
	}
	return reach
}
