package walk

import (
	"go/token"
	"go/types"
	"strconv"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// Channels are told apart by the type of their messages. A receiver owns the references
// in a message if some sender in the package is seen to give them away.

func messageName(channel ssa.Value) string {
	return types.TypeString(typekind.Elem(channel.Type()), nil)
}

func (w *walker) send(st *state, channel, message ssa.Value) {
	if w.Program.Shape(message.Type()).Carries {
		v := w.operand(st, message)
		if v.kind == param && w.Program.Shape(message.Type()).Struct {
			v = w.load(st, v, message.Type()) // a copy names its fields
		}
		w.use(st, v, w.instr.Pos())
		w.handOver(st, v, handover{channel: messageName(channel)})
	}
}

func (w *walker) receive(st *state, v *ssa.UnOp) *sym {
	message := w.message(st, v.X, v.Pos(), "")
	if len(*v.Referrers()) == 0 {
		w.signal(st, message)
	}
	if !v.CommaOk {
		return message
	}
	return w.tuple(message, w.arrived(st, message))
}

// arrived returns the bool that says whether a receive got the message, or found the channel closed.
func (w *walker) arrived(st *state, message *sym) *sym {
	ok := w.fresh(opaque, w.instr, "ok")
	w.guard(st, ok, types.Typ[types.Bool], message)
	return ok
}

// message returns what a receive from channel yields.
func (w *walker) message(st *state, channel ssa.Value, pos token.Pos, label string) *sym {
	t := typekind.Elem(channel.Type())
	shape := w.Program.Shape(t)
	reference := func(v *sym, t types.Type, name string) *sym {
		if w.typed(v, t); w.Program.Shape(t).Counted != nil && w.ask(evidence.ChannelOwns, name) {
			w.start(st, v, &acquisition{site: w.instr, pos: pos})
			st.flag(v, shared)
		}
		return v
	}
	if !shape.Struct || !shape.Holds {
		return reference(w.fresh(opaque, w.instr, label), t, messageName(channel))
	}
	message := w.fresh(local, w.instr, label)
	st.flag(message, dirty)
	for _, field := range shape.Fields {
		v := reference(w.fresh(opaque, w.instr, label+field.Step), field.Type, messageName(channel)+"/"+field.Step)
		w.store(st, w.part(message, field.Step), v, field.Type)
	}
	for _, field := range shape.Fields {
		if typekind.IsError(field.Type) { // a message carries either an error or references
			w.guard(st, w.fresh(opaque, w.instr, label+field.Step), field.Type, message)
		}
	}
	return message
}

// choose executes a select statement, and appends a state for each case.
func (w *walker) choose(st *state, v *ssa.Select, next []*state) []*state {
	first := 0
	if !v.Blocking {
		first = -1
	}
	for chosen := first; chosen < len(v.States); chosen++ {
		path := w.fork(st)
		results := []*sym{w.integer(int64(chosen)), w.zero}
		for i, arm := range v.States {
			switch {
			case arm.Dir == types.SendOnly && i == chosen:
				w.send(path, arm.Chan, arm.Send)
			case i == chosen:
				message := w.message(path, arm.Chan, arm.Pos, strconv.Itoa(i))
				if !extracted(v, len(results)) {
					w.signal(path, message)
				}
				results[1] = w.arrived(path, message)
				results = append(results, message)
			case arm.Dir == types.RecvOnly:
				results = append(results, w.zero)
			}
		}
		path.regs[v] = w.tuple(results...)
		next = append(next, path)
	}
	return next
}

// signal excuses a receive whose message nobody looks at: it most likely waits for the close.
// To drop a handle so is a leak all the same.
func (w *walker) signal(st *state, message *sym) {
	if !message.handle {
		w.handOver(st, message, handover{})
	}
}

func extracted(tuple ssa.Value, i int) bool {
	value := extract(tuple, i)
	return value != nil && len(*value.Referrers()) > 0
}
