package walk

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/flow"
	"github.com/refleak/refleak/analyzer/internal/program"
	"github.com/refleak/refleak/analyzer/internal/summary"
)

// A message is a plain struct with references in its fields, which a call takes from a queue.
// The queue's code seldom shows who owns those, least of all if it stores any. Its callers do:
// if they tend to release a field, then one that neither does so nor passes it on leaks.

// unpackAsserted is unpack for the value of a type assertion, given that cond, its ok, holds.
func (w *walker) unpackAsserted(st *state, cond ssa.Value) {
	if ok, isPart := cond.(*ssa.Extract); isPart {
		if assertion, asserts := ok.Tuple.(*ssa.TypeAssert); asserts {
			if message := extract(assertion, 0); message != nil {
				w.takeMessage(st, message, flow.Source(assertion.X))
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
		w.takeMessage(st, v, flow.Source(v.X))
	case *ssa.Extract:
		if call, ok := v.Tuple.(*ssa.Call); ok {
			w.takeMessage(st, v, call)
		}
	}
}

func (w *walker) takeMessage(st *state, v ssa.Value, from *ssa.Call) {
	shape := w.Program.Shape(program.Deref(v.Type()))
	if from == nil || !shape.Struct || !shape.Holds {
		return
	}
	taker, message := program.DeclaredCallee(from.Common()), w.eval(st, v)
	if taker == nil || !program.NamesTaker(taker.Name()) || w.Program.Conventions.Func(taker).Origin != "" ||
		message.kind != opaque && message.kind != content && message.kind != part || w.isNil(st, message) {
		return
	}
	var node *sym
	owned := false
	for _, field := range shape.Fields {
		if w.Program.Conventions.Type(field.Type) == nil || !w.ask(evidence.FieldIsFilled, field.Step) {
			continue
		}
		if held := w.load(st, w.part(message, field.Step), field.Type); !w.untouched(st, held) {
			continue
		}
		if node == nil {
			node = w.typed(w.fresh(local, w.instr, "message"), v.Type())
			node.known = w.rangeOf(st, message)
			w.copyStruct(st, node, message, shape)
		}
		owned = w.takeField(st, node, field, from, taker) || owned
	}
	if node == nil {
		return
	}
	w.rename(st, message, node)
	w.handOver(st, message, handover{})
	st.flag(node, when(!owned, escaped)) // whoever else knows the message sees what is stored in it
}

// takeField replaces what a field of node holds with a reference that is the function's, if
// the callers of taker agree on that.
func (w *walker) takeField(st *state, node *sym, field program.Field, from *ssa.Call, taker *types.Func) (owned bool) {
	addr, t := w.part(node, field.Step), field.Type
	if program.IsCollection(t) {
		st.cells[addr] = w.typed(w.fresh(local, w.instr, field.Step), t)
		addr, t = w.part(st.cells[addr], summary.Added(0)), program.Elem(t)
	}
	v := w.typed(w.fresh(opaque, from, field.Step), t)
	v.source = taker.Origin().FullName() + field.Step
	st.cells[addr] = v
	w.Ledger.Note(evidence.Called, v.source, from.Pos())
	if w.ask(evidence.ResultOwned, v.source) {
		w.start(st, v, &acquisition{site: from, pos: from.Pos(), field: summary.FieldName(field.Step), lenient: true})
	}
	st.flag(v, inexact|shared)
	return st.refs[v].has(born)
}
