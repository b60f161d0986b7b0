package walk

import (
	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/finding"
	"github.com/refleak/refleak/analyzer/internal/flow"
)

// Clean-up code often works on a copy of a struct: an element of a range, or a map's value. To
// clear a field of a copy that goes nowhere changes nothing, but says that its reference is done with.

// noteCleared records a store that clears a counted field of a scratch copy.
func (w *walker) noteCleared(st *state, store *ssa.Store) {
	field, ok := store.Addr.(*ssa.FieldAddr)
	if _, clears := store.Val.(*ssa.Const); !ok || !clears || w.Program.Shape(store.Val.Type()).Counted == nil || !flow.InScratchCopy(field) {
		return
	}
	if old := w.read(st, w.eval(st, field), true); old.kind == content && old.root.kind != untracked && !w.isNil(st, old) {
		w.cleared[store] = w.typed(old, store.Val.Type())
	}
}

// judgeCleared reports the cleared fields that own a reference which no path saw to.
func (w *walker) judgeCleared() {
	for store, old := range w.cleared {
		field := w.Program.FieldStep(store.Addr.(*ssa.FieldAddr))
		if !old.disposed && !w.skipped && w.ask(evidence.FieldIsGiven, field) {
			w.reportField(finding.Overwrite, store.Pos(), old, field)
		}
	}
}
