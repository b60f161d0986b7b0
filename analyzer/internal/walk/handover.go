package walk

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/flow"
	"github.com/refleak/refleak/analyzer/internal/summary"
	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/typekind"
)

type handoverKey struct {
	site ssa.Instruction
	sym  *sym
}

// handOver gives v, and what it holds, to code that the walk does not follow. That code
// may take over one reference on each.
func (w *walker) handOver(st *state, v *sym, to handover) {
	if v.scalar {
		return
	}
	var via map[*sym][]string // the fields that lead to each struct or collection
	w.reach(st, v, func(held, addr *sym) {
		place := to
		if addr != nil {
			place.fields = slices.Concat(to.fields, via[addr.root], fieldsOf(addr))
			if held.kind == local || held.parent == nil && w.retainsElements(st, held) {
				if via == nil {
					via = map[*sym][]string{}
				}
				via[held] = place.fields[len(to.fields):]
			}
			if place.channel != "" {
				place.channel += "/" + addr.field()
			}
		}
		if held != to.except {
			w.handOverOne(st, held, place)
		}
	})
}

// open accounts for a call of an unknown method of v, through an interface that says nothing of references.
func (w *walker) open(st *state, v *sym) {
	for _, leaf := range v.leaves() {
		switch r := st.refs[leaf]; {
		case leaf.counted != nil && !leaf.handle, leaf.dynamic != nil && !leaf.handle && !w.Calls.MethodsTake(leaf.dynamic, nil):
			w.share(st, leaf)
		case leaf.external() && r.count == 0 && !r.has(escaped):
			w.handOver(st, leaf, handover{})
			st.flag(leaf, opened)
		case !r.has(opened):
			w.handOver(st, leaf, handover{})
		}
	}
}

// passBoxed hands over the new structs that go to unknown code in an interface, if a method of
// that interface releases what they hold, as a message's Ack may.
func (w *walker) passBoxed(st *state, call *invocation) {
	for _, arg := range call.instr.Common().Args {
		boxed, ok := arg.(*ssa.MakeInterface)
		if !ok || !call.callee.Guessed || call.instr != w.instr {
			continue
		}
		if v := w.eval(st, boxed); v.kind == local && v.holds && v.counted == nil && w.Calls.MethodsTake(boxed.X.Type(), boxed.Type()) {
			w.handOver(st, v, handover{})
		}
	}
}

// offer notes the references that were taken just to be passed to a call of unknown code, as in
// "b.Ref(); holder.Adopt(b)". Unless some path releases them, they were gifts.
func (w *walker) offer(st *state, call *invocation) {
	if !call.callee.Guessed || !call.instr.Common().IsInvoke() && call.fn == nil {
		return
	}
	for i, arg := range call.args {
		if sites := st.refs[arg].sites; sites != nil && sites.top.raised && (i > 0 || call.fn != nil) && flow.NextCall(sites.top.site) == call.instr {
			w.offered[sites.top.site] = true
		}
	}
}

func (w *walker) handOverContents(st *state, v *sym) {
	w.handOver(st, v, handover{except: v})
}

func (w *walker) handOverOne(st *state, v *sym, to handover) {
	r := st.refs[v]
	if v.kind == closure || v.kind == once {
		if !r.has(escaped) {
			st.flag(v, escaped)
			w.detachFunc(st, v)
		}
		return
	}
	if w.retainsElements(st, v) {
		st.flag(v, shared) // each element is handed over in its turn
		return
	}
	if r.count == 0 && r.handover != nil && r.handover.pos == w.instr.Pos() && v.external() && !v.handle {
		return // one call links the value from several places, for the one reference that it was given
	}
	if v.kind == param && v.handle && r == (ref{flags: r.flags & softFlags}) && w.askInnermost(evidence.FieldOwns, to.fields) {
		st.refs[v] = ref{count: -1, flags: r.flags | moved | shared} // the field will release it
		return
	}
	if r.count <= 0 {
		w.handOverUnowned(st, v, to)
		return
	}
	key := handoverKey{w.instr, v}
	if w.handovers[key] == nil {
		to.pos = w.instr.Pos()
		if to.unknown != nil && !r.sites.top.tentative {
			lost := *to.unknown
			lost.Pos, lost.Type = r.sites.top.pos, v.counted
			to.unknown = &lost
		} else {
			to.unknown = nil
		}
		w.handovers[key] = &to
	}
	r.handover = w.handovers[key]
	if r.deferred.IsValid() && r.count == 0 {
		r.handover.reclaimed = true
	}
	w.settle(r.sites)
	r.count, r.sites, r.flags = r.count-1, r.sites.pop(), r.flags|inexact|shared
	if v.kind == local {
		r.flags |= escaped
	}
	st.refs[v] = r
}

// handOverUnowned is handOverOne for a value on which the function holds no reference.
func (w *walker) handOverUnowned(st *state, v *sym, to handover) {
	if r := st.refs[v]; r.handover != nil {
		r.handover.reclaimed = true
	} else {
		if r.count == 0 && (to.channel != "" || w.askInnermost(evidence.FieldIsFilled, to.fields)) {
			w.deposit(st, v)
		}
		// A wrapper that cannot be shared has only the reference in it.
		if wrapper := v.root.counted; v.hook || wrapper != nil && wrapper.Method(convention.Acquire) == "" && v.isFieldOfRoot() {
			w.handOverOwner(st, v)
		}
	}
	w.handOverLender(st, v)
	w.forget(st, v)
}

func (w *walker) askInnermost(topic evidence.Topic, fields []string) bool {
	return len(fields) > 0 && w.ask(topic, fields[len(fields)-1])
}

// deposit notes that v goes where it will be released, if it is a reference that the caller passed.
func (w *walker) deposit(st *state, v *sym) {
	if w.passed(v) && !st.refs[v].taken.IsValid() {
		st.flag(v, deposited)
	}
}

// passed reports whether v is a counted parameter, or a counted field of one that is passed by value.
func (w *walker) passed(v *sym) bool {
	if v.counted == nil || !v.external() || w.captured(v.root) {
		return false
	}
	return v.kind == param || v.isFieldOfRoot() && typekind.IsStruct(v.root.value.Type())
}

// retainsElements reports whether c is a collection from elsewhere on whose every element
// the function has taken a reference.
func (w *walker) retainsElements(st *state, c *sym) bool {
	return slices.ContainsFunc(c.children, func(p *sym) bool {
		return p.step == summary.Every && slices.ContainsFunc(p.children, func(v *sym) bool { return v.kind == content && st.refs[v].count > 0 })
	})
}

// handOverOwner accounts for giving away v, a counted part or a hook of a shared object, without
// a reference of its own. That is how some code gives away the object's reference.
// It reports whether there was one to give.
func (w *walker) handOverOwner(st *state, v *sym) bool {
	w.handOverLender(st, v)
	if v.counted == nil && !v.hook || v.handle || st.refs[v].taken.IsValid() {
		return false
	}
	for s := v.owner(); s != nil; s = s.owner() {
		if r := st.refs[s]; r.count > 0 && !s.handle {
			w.handOverOne(st, s, handover{})
			return true
		} else if r.has(born) {
			st.flag(s, escaped)
			break
		}
	}
	return false
}

// handOverLender accounts for giving away what a method of a plain struct or an interface
// returned. That may be any of the references in it.
func (w *walker) handOverLender(st *state, v *sym) {
	lender := v.root.holder
	if lender != nil && v.holds && lender.counted == nil && !st.refs[v].taken.IsValid() && !st.refs[lender].has(escaped) {
		w.handOver(st, lender, handover{})
	}
}
