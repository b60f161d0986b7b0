package main

import (
	"context"
	"runtime/pprof"
)

type Node struct {
	refs int32
	next *Node
}

func NewNode() *Node { return &Node{refs: 1} }

func (n *Node) Retain() { n.refs++ }

func (n *Node) Release() {
	if n.refs--; n.refs == 0 && n.next != nil {
		n.next.Release()
	}
}

func lose() {
	n := NewNode()
	n.Retain()
	n.Release()
}

func loseParent() {
	parent := NewNode()
	parent.next = NewNode()
}

func tie() {
	a := NewNode()
	b := NewNode()
	a.next, b.next = b, a
}

var kept *Node

func hold() { kept = NewNode() }

func releaseTwice() {
	n := NewNode()
	n.Release()
	n.Release()
}

func main() {
	pprof.Do(context.Background(), pprof.Labels("tenant", "acme", "blank", ""), func(context.Context) {
		for range 3 {
			lose()
		}
	})
	loseParent()
	tie()
	hold()
	releaseTwice()
}
