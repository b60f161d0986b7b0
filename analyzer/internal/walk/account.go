package walk

import (
	"go/token"
	"slices"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/finding"
	"github.com/refleak/refleak/analyzer/internal/summary"
)

// acquire adds one reference on v.
func (w *walker) acquire(st *state, v *sym, taken *acquisition) {
	taken.visit = w.visit
	for _, leaf := range v.leaves() {
		if leaf.kind == constant || w.isNil(st, leaf) {
			continue
		}
		r := st.refs[leaf]
		if r.count++; r.count > 0 {
			r.sites = r.sites.push(taken, uint64(taken.pos))
		}
		if !r.taken.IsValid() {
			r.taken = taken.pos
		}
		st.refs[leaf] = r
	}
}

// start gives v its first reference.
func (w *walker) start(st *state, v *sym, taken *acquisition) {
	for _, leaf := range v.leaves() {
		if leaf.external() {
			st.flag(leaf, started|inexact)
		} else if leaf.kind == local || leaf.kind == opaque {
			st.refs[leaf] = ref{flags: born | st.refs[leaf].flags&(escaped|dirty|configured)}
			w.acquire(st, leaf, taken)
		}
	}
}

// A release says how a reference is given up.
type release struct {
	pos      token.Pos
	deferred bool // it happens on return
	inexact  bool
}

// release gives up one reference on v. For a func, that is to call it.
func (w *walker) release(st *state, v *sym, how release) {
	for _, leaf := range v.leaves() {
		switch {
		case leaf.kind == constant || w.isNil(st, leaf):
		case leaf.kind == closure || leaf.kind == once || leaf.kind == releaser:
			w.callFunc(st, leaf, how)
		default:
			w.releaseOne(st, leaf, how)
		}
	}
}

func (w *walker) releaseOne(st *state, v *sym, how release) {
	r := st.refs[v]
	if r.count <= 0 || r.sites == nil || !r.sites.top.raised || r.has(born) {
		w.noteFields(v, evidence.Released) // to undo an acquire shows nothing about the field
	}
	if how.inexact {
		r.flags |= inexact
	}
	if r.count > 0 {
		w.settle(r.sites)
		r.sites = r.sites.pop()
	} else {
		w.releaseUnowned(st, v, r, how)
	}
	if result := v.result(); result.source != "" && result.site != nil && (r.count == 0 || r.has(born) && r.count == 1) {
		w.Ledger.Note(evidence.ResultReleased, result.source, result.site.Pos())
	}
	if r.count > 0 || !r.has(born) && r.handover == nil || !r.has(inexact) {
		r.count--
	}
	if w.current != nil && v.kind == param && !v.handle && r.count < 0 {
		r.flags |= escaped // only run time knows how many of the caller's references a loop gives up
	}
	if how.deferred {
		r.deferred = how.pos
	} else {
		r.released = how.pos
	}
	st.refs[v] = r
	w.checkOutlived(st, v, r)
	if v.root.kind == local && r.count <= 0 && v.kind != content {
		w.handOverContents(st, v) // its own release sees to them
	}
}

// releaseUnowned judges a release for which the function holds no reference of its own.
func (w *walker) releaseUnowned(st *state, v *sym, r ref, how release) {
	if r.handover != nil {
		r.handover.reclaimed = true
	}
	w.handOverOwner(st, v)
	if w.spent(st, v, r) && !r.deferred.IsValid() {
		w.reportDouble(v, r, how.pos, r.released)
	}
}

// spent reports whether the function is sure to have given up all that it held of v.
func (w *walker) spent(st *state, v *sym, r ref) bool {
	floor, known := floorOf(v, r)
	return known && r.count <= floor && (r.released.IsValid() || r.deferred.IsValid()) && !st.inherits(v, inexact) && !st.escaped(v)
}

// floorOf returns the count at which nothing is left of v, if that is known.
func floorOf(v *sym, r ref) (floor int, known bool) {
	if r.has(born) {
		return 0, true
	}
	return -1, v.handle
}

// use checks that v is alive.
func (w *walker) use(st *state, v *sym, pos token.Pos) {
	for _, leaf := range v.leaves() {
		if leaf.external() {
			w.used[leaf] = true
		}
		r, ok := st.refs[leaf]
		if ok && w.spent(st, leaf, r) && !r.deferred.IsValid() && r.ends(leaf) {
			w.report(finding.UseAfterRelease, pos, leaf, takenNote(r), finding.Note{Kind: finding.Released, Pos: r.released})
			st.flag(leaf, moved) // the first use says it all
		}
	}
}

// touch notes that v was passed to a call.
func (w *walker) touch(st *state, v *sym) {
	for _, leaf := range v.leaves() {
		if r := st.refs[leaf]; r.sites != nil {
			w.usedSince[r.sites.top.site] = true
		}
		if leaf.external() && leaf.holds {
			st.flag(leaf, seen)
		}
	}
}

// doubt notes that the counts of v and of what it holds may be too low.
func (w *walker) doubt(st *state, v *sym) {
	w.reach(st, v, func(v, _ *sym) { st.flag(v, inexact) })
}

// share notes that others may take references on v and on what it holds.
func (w *walker) share(st *state, v *sym) {
	if v.external() {
		st.flag(v, shared)
		return
	}
	w.reach(st, v, func(v, _ *sym) {
		if v.kind != local || v.counted != nil {
			st.flag(v, shared)
		}
	})
}

// forgetAll stops answering for v and for all that it holds.
func (w *walker) forgetAll(st *state, v *sym) {
	w.reach(st, v, func(held, _ *sym) { w.forget(st, held) })
}

// forget stops answering for v.
func (w *walker) forget(st *state, v *sym) {
	if v.kind == constant {
		return
	}
	r := st.refs[v]
	for ; r.sites != nil; r.sites = r.sites.rest {
		w.settle(r.sites)
	}
	r.count, r.flags = min(r.count, 0), r.flags&^opened|escaped|inexact|shared
	st.refs[v] = r
	w.noteFields(v, evidence.PassedOn)
}

// noteFields records what happened to v as evidence about the fields that it came from.
func (w *walker) noteFields(v *sym, what evidence.Kind) {
	if v.root.kind == untracked {
		return // another sym stands for it
	}
	v.disposed = true
	var visited []*sym
	var note func(*sym)
	note = func(s *sym) {
		for ; s != nil && !slices.Contains(visited, s); s = s.parent {
			visited = append(visited, s)
			if s.kind == part && summary.IsField(s.step) && (what != evidence.PassedOn || !w.replaying.Has(s.step)) {
				w.Ledger.Note(what, s.step, w.fn.Pos())
			}
			for i, origin := range s.origins {
				if what == evidence.PassedOn || what == evidence.Returned || i == len(s.origins)-1 {
					note(origin)
				}
			}
		}
	}
	note(v)
}

// drop settles the account of v, which nothing can reach any more.
func (w *walker) drop(st *state, v *sym) {
	r := st.refs[v]
	w.checkOverdrawn(st, v, r)
	if r.count <= 0 || st.escaped(v) || w.travels(st, v) {
		return
	}
	if taken := r.sites.top; !taken.tentative {
		st.lost = st.lost.push(loss{v, taken, r.dropper}, uint64(taken.pos))
	}
}

// travels reports whether a reference on v, which belongs to another value, went with that value.
func (w *walker) travels(st *state, v *sym) bool {
	if st.refs[v].has(born) {
		return false
	}
	for s := v.owner(); s != nil; s = s.owner() {
		if st.refs[s].handover != nil || st.refs[s].has(escaped|exported) {
			return true
		}
	}
	return v.root.kind == constant // it is in a global variable
}

// checkOverdrawn reports releases that only the end of a value's life shows to be too many.
func (w *walker) checkOverdrawn(st *state, v *sym, r ref) {
	if r.count >= 0 || st.inherits(v, inexact) || st.escaped(v) {
		return
	}
	floor, known := floorOf(v, r)
	switch {
	case r.has(lent):
		w.report(finding.ReleaseBorrowed, max(r.released, r.deferred), v)
	case known && r.count < floor && r.deferred.IsValid():
		w.reportDouble(v, r, r.deferred, r.released)
	}
}
