package walk

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/finding"
	"github.com/refleak/refleak/analyzer/internal/summary"
)

// The checks in this file find references that are kept, or returned, with no count behind them.

// checkBorrowed reports one of the caller's references that is stored in a field that will
// release it, although its owner will too.
func (x *exporter) checkBorrowed(v, addr *sym) {
	r := x.st.refs[v]
	if addr == nil || addr.field() == "" || v.counted == nil || x.st.escaped(v) || x.st.inherits(v, inexact) || x.exit.failed {
		return
	}
	source := v.field()
	stillOwned := v.kind == content && v.handle && source != "" && x.st.cells[v.parent] == nil && !varies(v) && x.throughPointer(v) &&
		!x.captured(v.parent) && x.ask(evidence.FieldOwns, source) && !x.mayBeDone(v)
	if (r.has(lent) || v.handle && r.count < 0 || stillOwned) && x.ask(evidence.FieldOwns, addr.field()) {
		x.reportField(finding.StoreBorrowed, x.storePos(addr), v, addr.field())
	}
}

// mayBeDone reports whether the path changes the struct that v came from, or how it is
// reached, in which case the store may be a move.
func (x *exporter) mayBeDone(v *sym) bool {
	for s := v.parent; s != nil; s = s.parent {
		if x.st.cells[s] != nil {
			return true
		}
	}
	return false
}

func (x *exporter) storePos(addr *sym) token.Pos {
	if store := x.st.refs[addr].stored; store != nil && store.Pos().IsValid() {
		return store.Pos()
	}
	return cmp.Or(x.exit.ret.Pos(), x.fn.Pos())
}

// checkDangling reports a value that the caller gets although the function has given up
// its reference, or never had one.
func (x *exporter) checkDangling(path summary.Path, v, addr *sym) {
	r := x.st.refs[v]
	if x.exit.failed || len(x.owned[v]) > 0 {
		return
	}
	spent := x.spent(x.st, v, r)
	releasedAt := finding.Note{Kind: finding.Released, Pos: cmp.Or(r.deferred, r.released)}
	switch {
	case addr == nil || addr.field() == "":
		if spent && path.InResult() && r.ends(v) {
			x.report(finding.ReturnReleased, cmp.Or(x.exit.ret.Pos(), releasedAt.Pos), v, takenNote(r), releasedAt)
		}
	case slices.ContainsFunc(v.origins, func(origin *sym) bool { return origin == addr }):
		// It was released through the field, which is then merely stale.
	case spent && (v.handle || r.ends(v)) && x.ask(evidence.FieldOwns, addr.field()):
		x.reportField(finding.StoreBorrowed, x.storePos(addr), v, addr.field(), takenNote(r), releasedAt)
	}
}

// checkSharedChildren reports a function that gives up one handle on an object, and also
// what the object owns, although other handles may still need it.
func (x *exporter) checkSharedChildren() {
	for v, r := range x.st.refs {
		if r.count >= 0 || v.kind != content || v.counted == nil && !v.handle || x.mayBeDone(v) {
			continue
		}
		for s := v; s.parent != nil; s = s.parent {
			owner := s.parent
			if s.step == summary.Contents && owner.external() && x.st.refs[owner].count < 0 && x.straight() && x.ask(evidence.HandleShared, owner.typeName()) {
				x.report(finding.ReleaseShared, cmp.Or(r.released, r.deferred), v, finding.Note{Kind: finding.Released, Pos: x.st.refs[owner].released})
			}
		}
	}
}

// straight reports whether the path asked no question that could be "am I the last?".
func (x *exporter) straight() bool {
	for turn := range x.st.trail.all {
		if x.graph.Loop(turn.branch.Block()) == nil {
			return false
		}
	}
	return true
}
