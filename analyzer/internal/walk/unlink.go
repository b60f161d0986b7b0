package walk

import (
	"go/types"
	"maps"
	"slices"

	"github.com/refleak/refleak/analyzer/internal/program"
	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// An intrusive list shows nothing in its own code: Remove only mends links. Whether the list
// owned the element shows in the callers. If they tend to release what they have just removed,
// then removing it gives them the list's reference, or those in the element's fields.

// unlink accounts for a call that may take its argument out of a container. It runs before the
// callee's summary does, and from then on the element goes by a new sym, which owns the references.
func (w *walker) unlink(st *state, call *invocation) {
	sig := call.signature()
	if call.instr != w.instr || sig.Recv() == nil || sig.Params().Len() != 1 || len(call.args) != 2 ||
		call.isDeclared() || !naming.Remover(call.callee.Name) {
		return
	}
	element, t := call.args[1], sig.Params().At(0).Type()
	shape := w.Program.Shape(typekind.Deref(t))
	switch {
	case !shape.Holds || call.callee.Joined.Releases():
	case w.Program.Shape(t).Counted != nil && w.untouched(st, element):
		w.takeOut(st, call, element, t, "")
	case !typekind.IsPointer(t) || !shape.Struct:
	case w.untouched(st, element):
		w.takeOutNode(st, call, element, t, shape)
	case element.kind == param:
		// The node keeps its name, so only what the function has already read from it can be followed.
		for _, field := range shape.Fields {
			held := w.content(w.part(element, field.Step))
			if w.Program.Shape(field.Type).Counted != nil && w.untouched(st, held) && slices.Contains(slices.Collect(maps.Values(st.regs)), held) {
				w.takeOut(st, call, held, field.Type, field.Step)
			}
		}
	}
}

// takeOutNode replaces a struct that is not counted itself with a copy that has its references.
func (w *walker) takeOutNode(st *state, call *invocation, element *sym, t types.Type, shape *program.Shape) {
	node := w.typed(w.fresh(local, w.instr, "removed"), t)
	node.known = w.rangeOf(st, element)
	w.copyStruct(st, node, element, shape)
	taken, owned := false, false
	for _, field := range shape.Fields {
		held := st.cells[w.part(node, field.Step)]
		if held != nil && w.Program.Shape(field.Type).Counted != nil && w.untouched(st, held) {
			taken, owned = true, w.takeOut(st, call, held, field.Type, field.Step) || owned
		}
	}
	if taken {
		w.rename(st, element, node)
	}
	if !owned {
		st.flag(node, escaped) // whoever else knows the element sees what is stored in it
	}
}

// untouched reports whether v came out of some container, and the path has done nothing to its count.
func (w *walker) untouched(st *state, v *sym) bool {
	r := st.refs[v]
	return (v.kind == content || v.kind == opaque) && !v.handle && r.count == 0 && !r.has(born) && r.handover == nil && !r.released.IsValid()
}

// takeOut replaces old with a new sym, and reports whether the function owns that.
func (w *walker) takeOut(st *state, call *invocation, old *sym, t types.Type, field string) bool {
	v := w.typed(w.fresh(opaque, w.instr, "removed"+field), t)
	v.known, v.source = w.rangeOf(st, old), call.callee.ID+field
	if old.kind == content {
		v.origins = append(v.origins, old.parent)
	}
	if w.obtain(v.source, call.pos()) {
		taken := w.taking(call)
		taken.removed = true
		w.start(st, v, taken)
		st.flag(v, inexact|shared)
	}
	w.rename(st, old, v)
	w.forget(st, old)
	return st.refs[v].has(born)
}

// rename makes the function's variables that hold old hold v.
func (w *walker) rename(st *state, old, v *sym) {
	for reg, s := range st.regs {
		if s == old {
			st.regs[reg] = v
		}
	}
	for addr, s := range st.cells {
		if s == old && addr.root.kind == local {
			st.cells[addr] = v
		}
	}
}

// fill executes a call after which its receiver, such as a buffer that began as a zero
// struct, has something to release.
func (w *walker) fill(st *state, call *invocation) {
	v := call.args[0]
	if r := st.refs[v]; v.root.kind == local && v.kind != content && r.count <= 0 && !r.has(born) && !st.escaped(v) {
		taken := w.taking(call)
		taken.raised = true
		w.acquire(st, v, taken)
		st.flag(v, born|inexact|shared)
	}
}
