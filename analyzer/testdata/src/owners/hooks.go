package owners

import "sync/atomic"

// A table stays open for as long as a cursor has its hook.
type table struct {
	refs  atomic.Int32
	block *buffer
	unpin func()
	name  func(int) string
}

func openTable() *table {
	t := &table{block: newBuffer()}
	t.refs.Store(1)
	t.unpin = t.unref
	return t
}

func (t *table) ref() { t.refs.Add(1) }

func (t *table) unref() {
	if t.refs.Add(-1) == 0 {
		t.block.free()
	}
}

type cursor interface {
	onClose(func())
	nameRows(func(int) string)
}

func attach(t *table, c cursor) { c.onClose(t.unpin) }

func label(t *table, c cursor) { c.nameRows(t.name) }

func pinForCursor(c cursor) {
	t := openTable()
	if c == nil {
		t.unref()
		return
	}
	c.onClose(t.unpin)
}

func pinThroughHelper(c cursor) {
	t := openTable()
	if c == nil {
		t.unref()
		return
	}
	attach(t, c)
}

func pinWithoutHook(c cursor) {
	t := openTable() // want `t, from openTable, is not released on every path`
	if c == nil {
		t.unref()
		return
	}
	label(t, c)
}
