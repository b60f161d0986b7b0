package walk

import (
	"slices"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/policy"
	"github.com/refleak/refleak/analyzer/internal/summary"
)

// An intrusive list is threaded through its elements, so its stores say little about who owns them.
// A list in a field owns its elements if one function gives it a reference, and another releases what it
// takes off. To take an element off such a list is to get its reference:
//
//	s.IncRef()
//	q.list.PushBack(s)
//	...
//	q.list.Remove(s)
//	s.DecRef()

// followList accounts for a call, if it adds an element to the list in a field, or takes one off.
func (w *walker) followList(st *state, call *invocation) {
	if !call.isMethod() || call.instr != w.instr || len(call.args) != 2 || call.args[0].kind != part || !policy.ListOwns.On() {
		return
	}
	field, v, path := call.args[0].field(), call.args[1], summary.Param(1)
	if field == "" || v.counted == nil || v.handle || !w.relinks(&call.callee.Joined, path) {
		return
	}
	list := evidence.ListField(field)
	switch {
	case call.callee.Joined.Aliases(path) || call.callee.Joined.Effect(path).Takes():
		if st.refs[v].count > 0 {
			w.Evidence.Note(evidence.Filled, list, call.pos())
		}
	case v.kind == content && v.root.kind != untracked && st.refs[v].count == 0 && !w.captured(v.parent):
		own := w.detachValue(st, v)
		if own.source = list; w.ask(evidence.ListOwns, list) {
			w.start(st, own, &acquisition{site: call.instr, pos: call.pos(), raised: true, assumes: policy.ListOwns.Assumed()})
		}
		st.flag(own, inexact|shared)
	}
}

// relinks reports whether the outcome changes a link of the element at path.
func (w *walker) relinks(o *summary.Outcome, element summary.Path) bool {
	isLink := func(p summary.Path) bool {
		fields := p.Fields()
		return p.Within(element) && len(fields) == 1 && w.Program.IsLink(fields[0])
	}
	return slices.ContainsFunc(o.Bindings, func(b summary.Binding) bool { return isLink(b.Path) })
}
