package guilty

import "testing"

// An LRU has one reference to each node, which it also links into a list.
type LRU struct {
	table map[int]*node
	front node
}

type node struct {
	refs int
	next *node
	data []byte
}

func (n *node) ref() { n.refs++ }

func (n *node) unref() {
	if n.refs--; n.refs == 0 {
		n.data = nil
	}
}

func (c *LRU) insert(key int) *node {
	n := &node{refs: 2}
	n.next, c.front.next = c.front.next, n
	c.table[key] = n
	return n
}

func (c *LRU) Insert(key int) *node { return c.insert(key) }

func (c *LRU) Release(n *node) { n.unref() }

func (c *LRU) Close() {
	for _, n := range c.table {
		n.unref()
	}
}

func TestOneOfTwoFirstReferences(*testing.T) {
	c := &LRU{table: map[int]*node{}}
	defer c.Close()
	c.Release(c.Insert(1))
	c.Insert(2) // guilty: neither
}

type Frame interface {
	Retain()
	Release()
}

type dataFrame struct{ *Buf }

// An errorFrame is an error too, and still holds its buffer.
type errorFrame struct{ *Buf }

func (*errorFrame) Error() string { return "refused" }

func newErrorFrame() *errorFrame { return &errorFrame{New()} }

func convert(b *Buf) (f Frame) {
	if len(b.data) > 0 {
		f = &dataFrame{b}
	} else {
		f = &errorFrame{b}
	}
	return f
}

func decode() Frame { return convert(New()) }

func TestWrapped(*testing.T) {
	_ = newErrorFrame() // guilty: neither
	decode()            // guilty: neither
}
