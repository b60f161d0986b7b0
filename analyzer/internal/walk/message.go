package walk

import (
	"go/types"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/flow"
	"github.com/refleak/refleak/analyzer/internal/program"
	"github.com/refleak/refleak/analyzer/internal/summary"
	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// A message is a plain struct with references in its fields, or a reference inside an interface,
// that comes out of a queue. The queue's code seldom shows who owns those. Its readers do: if
// they tend to release a reference, then one that neither does so nor passes it on leaks.

// A queue is a call that takes a message from somewhere, or a receive from a channel.
type queue struct {
	site      ssa.Instruction
	name      string          // the same for all readers
	container string          // the same for its readers and writers, if it gives up all that goes in
	unpacked  ssa.Instruction // the call or the type assertion that shows what the message is
}

// queueOf returns the queue that v came out of, if it did.
func (w *walker) queueOf(v ssa.Value) (q queue, ok bool) {
	switch source := flow.Source(v).(type) {
	case *ssa.Call:
		taker := program.DeclaredCallee(source.Common())
		if taker != nil && naming.Taker(taker.Name()) && w.Program.Conventions.Func(taker).Origin == "" {
			q = queue{site: source, name: taker.Origin().FullName()}
			if naming.Pop(taker.Name()) {
				q.container = containerName(taker)
			}
			return q, true
		}
	case *ssa.UnOp, *ssa.Select:
		return queue{site: source.(ssa.Instruction), name: types.TypeString(v.Type(), nil)}, types.IsInterface(v.Type()) && !w.Program.Holds(v.Type())
	}
	return q, false
}

// containerName names the type whose method fn is, or else its package, such as container/heap.
func containerName(fn *types.Func) string {
	name := fn.Origin().FullName()
	return strings.TrimSuffix(name, fn.Name())
}

// unpackAsserted is unpack for the value of a type assertion, given that cond, its ok, holds.
func (w *walker) unpackAsserted(st *state, cond ssa.Value) {
	if ok, isPart := cond.(*ssa.Extract); isPart {
		if assertion, asserts := ok.Tuple.(*ssa.TypeAssert); asserts {
			if message := extract(assertion, 0); message != nil {
				w.takeMessage(st, message, assertion.X)
			}
		}
	}
}

// unpack gives the function the references in v, which it has just computed, if v is a message.
func (w *walker) unpack(st *state, v ssa.Value) {
	switch v := v.(type) {
	case *ssa.Call:
		w.takeMessage(st, v, v)
	case *ssa.TypeAssert:
		w.takeMessage(st, v, v.X)
	case *ssa.Extract:
		if _, called := v.Tuple.(*ssa.Call); called {
			w.takeMessage(st, v, v)
		}
	}
}

// takeMessage unpacks v, which came out of a queue as packed.
func (w *walker) takeMessage(st *state, v, packed ssa.Value) {
	if !w.Program.Holds(v.Type()) {
		return
	}
	from, queued := w.queueOf(packed)
	message := w.eval(st, v)
	if !queued || message.kind != opaque && message.kind != content && message.kind != part || w.isNil(st, message) {
		return
	}
	from.unpacked = v.(ssa.Instruction)
	if part, ok := v.(*ssa.Extract); ok {
		from.unpacked = part.Tuple.(ssa.Instruction)
	}
	if shape := w.Program.Shape(typekind.Deref(v.Type())); shape.Struct {
		w.takeFields(st, message, v.Type(), shape, from)
	} else if w.Program.Shape(v.Type()).Counted != nil && !w.Program.Holds(packed.Type()) && w.untouched(st, message) {
		w.rename(st, message, w.takeReference(st, v.Type(), from, types.TypeString(v.Type(), nil)))
		w.forget(st, message)
	}
}

// takeFields replaces a struct with a copy, whose fields have the references that its readers own.
func (w *walker) takeFields(st *state, message *sym, t types.Type, shape *program.Shape, from queue) {
	var node *sym
	owned := false
	for _, field := range shape.Fields {
		if w.Program.Conventions.Type(field.Type) == nil || !w.ask(evidence.FieldIsFilled, field.Step) ||
			!w.untouched(st, w.load(st, w.part(message, field.Step), field.Type)) {
			continue
		}
		if node == nil {
			node = w.typed(w.fresh(local, w.instr, "message"), t)
			node.known = w.rangeOf(st, message)
			w.copyStruct(st, node, message, shape)
		}
		addr, t := w.part(node, field.Step), field.Type
		if typekind.IsCollection(t) {
			st.cells[addr] = w.typed(w.fresh(local, w.instr, field.Step), t)
			addr, t = w.part(st.cells[addr], summary.Added(0)), typekind.Elem(t)
		}
		st.cells[addr] = w.takeReference(st, t, from, field.Step)
		if sites := st.refs[st.cells[addr]].sites; sites != nil {
			sites.top.field, owned = summary.FieldName(field.Step), true
		}
	}
	if node != nil {
		w.rename(st, message, node)
		w.handOver(st, message, handover{})
		st.flag(node, when(!owned, escaped)) // whoever else knows the message sees what is stored in it
	}
}

// takeReference returns a value of type t, which is the function's if the readers of the queue
// agree on that for the named part of a message.
func (w *walker) takeReference(st *state, t types.Type, from queue, part string) *sym {
	v := w.typed(w.fresh(opaque, from.unpacked, part), t)
	v.source = from.name + part
	if w.obtain(v.source, from.unpacked.Pos()) || from.container != "" && w.ask(evidence.ChannelOwns, from.container+part) {
		w.start(st, v, &acquisition{site: from.unpacked, pos: from.site.Pos(), lenient: true})
	}
	st.flag(v, inexact|shared)
	return v
}
