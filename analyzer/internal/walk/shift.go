package walk

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/finding"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// noteShift records a store like q.items = q.items[1:], which leaves the field the same sym.
func (w *walker) noteShift(st *state, store *ssa.Store) {
	slice, ok := store.Val.(*ssa.Slice)
	if !ok || slice.Low == nil || isZero(slice.Low) || w.Program.Shape(typekind.Elem(slice.Type())).Counted == nil {
		return
	}
	if addr, old := w.eval(st, store.Addr), w.eval(st, slice.X); addr.external() && old.kind == content && old.parent == addr {
		r := st.refs[addr]
		r.flags, r.stored = r.flags|shifted, store
		st.refs[addr] = r
	}
}

// checkShifts reports a queue that owns its elements and drops the first, while no element is
// released or goes anywhere.
func (x *exporter) checkShifts() {
	for addr, r := range x.st.refs {
		field := addr.field()
		if !r.has(shifted) || field != addr.step || x.st.escaped(addr) || x.captured(addr) || !x.throughPointer(addr) {
			continue
		}
		queue := x.content(addr)
		if !slices.ContainsFunc(queue.children, x.accountedFor) && !x.st.refs[queue].has(escaped) &&
			x.readsElement(queue) && x.ask(evidence.FieldIsFilled, field) {
			store := r.stored.(*ssa.Store)
			element := x.typed(x.fresh(opaque, store, "first"), typekind.Elem(store.Val.Type()))
			x.reportField(finding.Overwrite, store.Pos(), element, field)
		}
	}
}

// readsElement reports whether the function looks at an element. One that does not may be
// the second half of a Peek and a Pop, after which the caller owns what it saw. So may one that
// finds the element equal to a value which it has by another name.
func (x *exporter) readsElement(queue *sym) bool {
	return slices.ContainsFunc(queue.children, func(p *sym) bool {
		return slices.ContainsFunc(p.children, func(v *sym) bool { return !v.twinned })
	})
}
