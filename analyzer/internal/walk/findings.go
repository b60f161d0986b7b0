package walk

import (
	"cmp"
	"go/token"
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/finding"
	"github.com/refleak/refleak/analyzer/internal/flow"
	"github.com/refleak/refleak/analyzer/internal/summary"
)

// maxTurnings is how many of a path's last branches a finding shows.
const maxTurnings = 4

// faults collects the findings of one walk. Many paths may show the same fault.
type faults struct {
	found     map[faultKey]*finding.Finding
	settled   map[ssa.Instruction]bool // the acquisitions that some path released or handed on
	usedSince map[ssa.Instruction]bool // those whose value was then passed to a call
	offered   map[ssa.Instruction]bool // those whose value went straight to unknown code
	enclosed  map[ssa.Instruction]bool // those whose value a func then captured, for other code to call
	piles     map[*sym]ref             // the values whose deferred releases pile up on some path
	cleared   map[*ssa.Store]*sym      // what each store to a scratch copy of a struct wiped
	arrivals  map[*ssa.Return]int
	leaksAt   map[token.Pos]map[*ssa.Return]int // nil stands for anywhere else
}

type faultKey struct {
	kind finding.Kind
	pos  token.Pos
}

func newFaults() faults {
	return faults{
		found:     map[faultKey]*finding.Finding{},
		settled:   map[ssa.Instruction]bool{},
		usedSince: map[ssa.Instruction]bool{},
		offered:   map[ssa.Instruction]bool{},
		enclosed:  map[ssa.Instruction]bool{},
		piles:     map[*sym]ref{},
		cleared:   map[*ssa.Store]*sym{},
		arrivals:  map[*ssa.Return]int{},
		leaksAt:   map[token.Pos]map[*ssa.Return]int{},
	}
}

func (f *faults) settle(sites *list[*acquisition]) {
	if sites != nil {
		f.settled[sites.top.site] = true
	}
}

func (w *walker) add(f finding.Finding) {
	key := faultKey{f.Kind, f.Pos}
	if old := w.found[key]; f.Pos.IsValid() && (old == nil || f.Kind == finding.LostTrack && f.Notes[0].Pos < old.Notes[0].Pos) {
		f.Func = w.fn
		w.found[key] = &f
	}
}

func (w *walker) report(kind finding.Kind, pos token.Pos, v *sym, notes ...finding.Note) {
	f := finding.Finding{Kind: kind, Pos: pos, Type: v.counted, Notes: notes}
	if v.kind == param {
		f.Name = v.value.Name()
	}
	w.add(f)
}

func (w *walker) reportField(kind finding.Kind, pos token.Pos, v *sym, field string, notes ...finding.Note) {
	w.add(finding.Finding{Kind: kind, Pos: pos, Type: v.counted, Name: summary.FieldName(field), Notes: notes})
}

func (w *walker) reportDouble(v *sym, r ref, second, first token.Pos) {
	w.report(finding.DoubleRelease, second, v, takenNote(r), finding.Note{Kind: finding.Released, Pos: first})
}

func takenNote(r ref) finding.Note { return finding.Note{Kind: finding.Taken, Pos: r.taken} }

func (w *walker) returnNote(ret *ssa.Return) finding.Note {
	if !ret.Pos().IsValid() && w.fn.Syntax() != nil {
		return finding.Note{Kind: finding.Ends, Pos: w.fn.Syntax().End() - 1}
	}
	return finding.Note{Kind: finding.Returns, Pos: ret.Pos()}
}

// reportLosses reports the references that a path has dropped, now that it is known to go on.
func (w *walker) reportLosses(st *state, end finding.Note, ret *ssa.Return) {
	w.arrivals[ret]++
	for lost := range st.lost.all {
		w.reportLeak(lost, st.trail, end, ret)
	}
	st.lost = nil
}

func (w *walker) reportLeak(lost loss, trail *list[turning], end finding.Note, ret *ssa.Return) {
	taken := lost.taken
	if taken.doubtful != "" && slices.Contains(w.Ledger.Places(evidence.ResultReleased, taken.doubtful), taken.site.Pos()) {
		return
	}
	if w.leaksAt[taken.pos] == nil {
		w.leaksAt[taken.pos] = map[*ssa.Return]int{}
	}
	if lost.dropper != nil {
		ret = nil
	}
	w.leaksAt[taken.pos][ret]++
	key := faultKey{finding.Leak, taken.pos}
	if old := w.found[key]; old != nil && (lost.dropper != nil || old.Notes[0].Kind != finding.MayDrop) {
		return
	}
	delete(w.found, key) // a plain leak is the surer finding
	notes := append(pathNotes(trail, taken.visit), end)
	if lost.dropper != nil {
		notes = []finding.Note{*lost.dropper}
	}
	detail := &finding.LeakDetail{
		Site: taken.site, Value: taken.value, Inside: taken.inside, Result: taken.result,
		Acquired: taken.raised, Removed: taken.removed, MayBeNil: taken.mayBeNil,
		Variable: taken.variable, Field: taken.field, Lenient: taken.lenient,
	}
	w.add(finding.Finding{Kind: finding.Leak, Pos: taken.pos, Type: lost.sym.counted, Notes: notes, Leak: detail})
}

// pathNotes returns the last branches of a path, since the given visit.
func pathNotes(trail *list[turning], since int) (notes []finding.Note) {
	for turn := range trail.all {
		if turn.visit < since || len(notes) == maxTurnings {
			break
		}
		note := finding.Note{Kind: finding.False, Pos: conditionPos(turn.branch)}
		if turn.taken {
			note.Kind = finding.True
		}
		if then := turn.branch.Block().Succs[bit(!turn.taken)]; !note.Pos.IsValid() && flow.IsThen(then) {
			note = finding.Note{Kind: finding.Enters, Pos: firstPos(then)}
		}
		if note.Pos.IsValid() && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	slices.Reverse(notes)
	return notes
}

func firstPos(b *ssa.BasicBlock) token.Pos {
	for _, instr := range b.Instrs {
		if instr.Pos().IsValid() {
			return instr.Pos()
		}
	}
	return token.NoPos
}

// completeLeak adds what only all paths together show about a leak, and reports whether it stands.
func (w *walker) completeLeak(f *finding.Finding) bool {
	given := w.offered[f.Leak.Site] && !w.settled[f.Leak.Site]
	if given || w.expectsPanic(f.Leak.Site) || f.Leak.Lenient && (w.settled[f.Leak.Site] || w.skipped) {
		return false
	}
	f.Leak.Settled, f.Leak.Complete = w.settled[f.Leak.Site], !w.skipped
	if f.Notes[0].Kind == finding.MayDrop {
		f.Leak.Settled = true
		return !w.settled[f.Leak.Site]
	}
	at := w.leaksAt[f.Pos]
	for ret, n := range at {
		if ret == nil || n != w.arrivals[ret] {
			return true
		}
	}
	f.Leak.Exits = slices.SortedFunc(maps.Keys(at), func(a, b *ssa.Return) int { return cmp.Compare(a.Pos(), b.Pos()) })
	return true
}
