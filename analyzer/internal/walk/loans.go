package walk

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/finding"
	"github.com/refleak/refleak/analyzer/internal/flow"
	"github.com/refleak/refleak/analyzer/internal/program"
	"github.com/refleak/refleak/internal/convention/naming"
)

// A loan is a result that a rule declares as borrowed. It lives as long as its lender, the
// receiver of the call, holds it. To keep it for longer takes an acquire.

// isLoan reports whether v is a loan that the path has not acquired or lost sight of.
func isLoan(st *state, v *sym) bool {
	r := st.refs[v]
	return r.has(lent) && !r.taken.IsValid() && !r.has(escaped|inexact) && r.count == 0 && v.holder != nil && v.site != nil
}

// checkLoanReturned reports a loan that the caller gets although the function releases its lender.
func (x *exporter) checkLoanReturned(v *sym) {
	if !isLoan(x.st, v) || x.exit.failed || v.holder.passed {
		return
	}
	r := x.st.refs[v.holder]
	if released := max(r.released, r.deferred); r.has(born) && r.count == 0 && released.IsValid() && r.handover == nil && !r.has(escaped|exported) {
		x.report(finding.LoanOutlives, v.site.Pos(), v, finding.Note{Kind: finding.LenderReleased, Pos: released})
	}
}

// checkLoansGathered reports a loop that collects what a reader lends, and then moves the reader on.
func (w *walker) checkLoansGathered(st *state, run *loopRun) {
	for v := range st.refs {
		if isLoan(st, v) && v.counted != nil && v.born >= run.started && v.holder.root.born < run.started && w.advances(run, v) && w.gathered(st, v) {
			w.report(finding.LoanGathered, v.site.Pos(), v)
		}
	}
}

// advances reports whether each turn of the loop asks the lender of v for its next value.
func (w *walker) advances(run *loopRun, v *sym) bool {
	lending, ok := v.site.(*ssa.Call)
	if !ok || lending.Call.Signature().Params().Len() > 0 {
		return false
	}
	return slices.ContainsFunc(w.graph.Order[run.loop.Start:run.loop.End], func(b *ssa.BasicBlock) bool {
		return slices.ContainsFunc(b.Instrs, func(instr ssa.Instruction) bool {
			call, ok := instr.(*ssa.Call)
			if !ok || call.Call.Signature().Recv() == nil || call.Call.Signature().Params().Len() > 0 {
				return false
			}
			return naming.Advance(program.DeclaredCallee(call.Common()).Name()) && flow.SameReceiver(call, lending)
		})
	})
}
