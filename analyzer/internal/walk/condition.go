package walk

import (
	"go/token"
	"math"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/flow"
	"github.com/refleak/refleak/analyzer/internal/program"
	"github.com/refleak/refleak/analyzer/internal/summary"
)

// impliesSet is the operator of a condition that can only hold if its operand is not nil,
// such as errors.Is(err, target).
const impliesSet = token.ARROW

func (w *walker) branch(st *state, instr *ssa.If) {
	cond := w.eval(st, instr.Cond)
	if guarded, ok := w.nilGuard(st, instr, cond); ok {
		w.follow(st, guarded)
		return
	}
	if cond == w.zero && flow.SkipsAssertion(instr) {
		w.follow(st, 0) // what it would assert is true all the same
		return
	}
	known := w.rangeOf(st, cond)
	canHold, canFail := known != summary.Zero, known.Admits(0)
	if canHold && canFail && w.entersCollection(instr.Block()) {
		canFail = false
	} else if canHold && canFail && w.entersUnless(instr.Block()) {
		canHold = false
	}
	if canHold && canFail {
		if w.graph.Retested(instr) {
			cond.remember()
		}
		w.take(w.fork(st), instr, cond, true)
		w.take(st, instr, cond, false)
		return
	}
	if w.mayEndLoop(st, instr.Block(), cond, canHold) {
		w.follow(w.fork(st), int(bit(canHold)))
	}
	w.take(st, instr, cond, canHold)
}

func (w *walker) take(st *state, instr *ssa.If, cond *sym, taken bool) {
	if w.assume(st, cond, summary.Exactly(int64(bit(taken)))) {
		st.trail = st.trail.push(turning{instr, taken, w.visit}, 0)
		if w.current != nil && w.graph.PicksTurn(instr) {
			w.excuseOtherTurn(st, instr.Block().Succs[bit(taken)])
		}
		if taken {
			w.unpackAsserted(st, instr.Cond)
		}
		w.follow(st, int(bit(!taken)))
	}
}

// excuseOtherTurn stops answering for the references from outside a loop that the block
// gives up or away. It runs on a turn that is picked by number, which the walk may not reach.
func (w *walker) excuseOtherTurn(st *state, b *ssa.BasicBlock) {
	for _, instr := range b.Instrs {
		var given []ssa.Value
		switch instr := instr.(type) {
		case *ssa.Send:
			given = []ssa.Value{instr.X}
		case *ssa.Store:
			given = []ssa.Value{instr.Val}
		case ssa.CallInstruction:
			if call := instr.Common(); call.IsInvoke() && program.NamesCloser(call.Method.Name()) {
				given = []ssa.Value{call.Value}
			} else if given = call.Args; call.Signature().Recv() != nil && !call.IsInvoke() && !program.NamesCloser(program.Origin(call.StaticCallee()).Name()) {
				given = given[1:]
			}
		}
		for _, v := range given {
			if s := w.eval(st, v); s.counted != nil && s.root.born < w.current.started && len(b.Preds) == 1 {
				w.forget(st, s)
			}
		}
	}
}

// nilGuard returns the successor to take if the branch only spares a nil value its release.
func (w *walker) nilGuard(st *state, instr *ssa.If, cond *sym) (guarded int, ok bool) {
	var tested ssa.Value
	switch test := instr.Cond.(type) {
	case *ssa.BinOp:
		tested = test.X
	case *ssa.Call:
		if len(test.Call.Args) == 1 {
			tested = test.Call.Args[0]
		}
	}
	guarded = 1
	for cond.kind == comparison && token.Token(cond.n) == token.NOT {
		cond, guarded = cond.members[0], 1-guarded
	}
	if tested == nil || cond.kind != comparison || token.Token(cond.n) != token.EQL || cond.members[1] != w.zero {
		return 0, false
	}
	x := cond.members[0]
	if !w.Program.Holds(tested.Type()) {
		return 0, false
	}
	st.flag(x, seen)
	return guarded, w.rangeOf(st, x) != summary.Zero && flow.NilGuard(instr.Block(), guarded, tested)
}

// entersCollection reports whether b decides on the first turn of a loop over references.
// Such a loop is taken to run: an empty collection has nothing to get wrong, and its
// length is seldom tied to the loop that filled it in a way that the walk can see.
func (w *walker) entersCollection(b *ssa.BasicBlock) bool {
	loop := w.graph.Entered(b)
	switch {
	case loop == nil:
		return false
	case loop.Head == b:
		return w.looping[loop].turn == 1 && w.looping[loop].visits
	}
	return w.visitsReferences(loop)
}

// entersUnless is entersCollection for a loop that runs while its condition is false.
func (w *walker) entersUnless(b *ssa.BasicBlock) bool {
	run := w.current
	return run != nil && run.loop.Head == b && b.Comment == "for.loop" && run.turn == 1 && run.visits && !w.graph.Holds(run.loop, b.Succs[0])
}

// mayEndLoop reports whether a loop that seems to go on must be let out, because its
// condition reads memory or a length that changes in ways that the walk does not follow.
func (w *walker) mayEndLoop(st *state, b *ssa.BasicBlock, cond *sym, holds bool) bool {
	run := w.current
	if run == nil || run.turn < turns || !w.graph.Holds(run.loop, b.Succs[bit(!holds)]) || w.graph.Holds(run.loop, b.Succs[bit(holds)]) {
		return false
	}
	var changes func(*sym) bool
	changes = func(s *sym) bool {
		if s.kind == comparison {
			return slices.ContainsFunc(s.members, changes)
		}
		return s.kind == content || s.kind == pure || st.refs[s].has(partial)
	}
	return b == run.loop.Head && changes(cond)
}

// rangeOf returns what the path knows about the value of s.
func (w *walker) rangeOf(st *state, s *sym) summary.Range {
	if r, ok := st.facts[s]; ok {
		return r
	}
	switch s.kind {
	case group:
		r := w.rangeOf(st, s.members[0])
		for _, m := range s.members[1:] {
			r = r.Hull(w.rangeOf(st, m))
		}
		return r
	case comparison:
		return w.decide(st, s)
	}
	return s.known
}

func (w *walker) isNil(st *state, s *sym) bool { return w.rangeOf(st, s) == summary.Zero }

func (w *walker) decide(st *state, c *sym) summary.Range {
	x := w.rangeOf(st, c.members[0])
	verdict := func(holds, fails bool) summary.Range {
		if holds || fails {
			return summary.Exactly(int64(bit(holds)))
		}
		return summary.Range{}
	}
	switch token.Token(c.n) {
	case token.NOT:
		return verdict(x == summary.Zero, !x.Admits(0))
	case token.EQL:
		y := w.rangeOf(st, c.members[1])
		_, single := x.Single()
		return verdict(c.members[0] == c.members[1] || single && x == y, x.Disjoint(y))
	case token.LSS:
		xlo, xhi := x.Bounds()
		ylo, yhi := w.rangeOf(st, c.members[1]).Bounds()
		return verdict(xhi < ylo, xlo >= yhi || c.members[0] == c.members[1])
	}
	return verdict(false, x == summary.Zero) // nil has no type, and is no error
}

// assume narrows s to r, and reports whether that is possible.
func (w *walker) assume(st *state, s *sym, r summary.Range) bool {
	before := w.rangeOf(st, s)
	after, possible := before.Meet(r)
	switch {
	case !possible:
		return false
	case after == before:
		return true
	case s.kind == group:
		for _, m := range s.members {
			w.assume(st, m, r) // one member that fits is enough
		}
		return true
	case s.kind == comparison:
		return w.assumeComparison(st, s, after != summary.Zero)
	}
	st.facts[s] = after
	if after == summary.Zero {
		w.vanish(st, s)
	}
	if len(s.guarded) > 0 && after.Hull(s.failure) == s.failure {
		w.fail(st, s)
	}
	return true
}

// fail strikes the results that own nothing now that verdict is known to mean failure.
func (w *walker) fail(st *state, verdict *sym) {
	for _, result := range verdict.guarded {
		if st.refs[result].has(born) {
			st.facts[result] = summary.Zero
		}
		w.vanish(st, result)
	}
}

// vanish strikes the references that s was thought to be or to hold: it is nil or empty.
func (w *walker) vanish(st *state, s *sym) {
	w.reach(st, s, func(v, _ *sym) {
		if r, ok := st.refs[v]; ok && (r.has(born) || r.count > 0) {
			st.refs[v] = ref{flags: inexact | r.flags&born}
		}
		w.vanishClones(st, v)
	})
}

// vanishClones strikes the handles that were cloned from v, which turns out to be no handle or a nil one.
func (w *walker) vanishClones(st *state, v *sym) {
	for _, clone := range v.guarded {
		if clone.original == v && st.refs[clone].has(born) && !w.isNil(st, clone) {
			st.facts[clone] = summary.Zero
			w.vanish(st, clone)
		}
	}
}

func (w *walker) assumeComparison(st *state, c *sym, holds bool) bool {
	x := c.members[0]
	op := token.Token(c.n)
	if op == token.NOT {
		return w.assume(st, x, summary.Exactly(int64(bit(!holds))))
	}
	possible := true
	switch {
	case op == token.EQL:
		possible = w.assumeEqual(st, x, c.members[1], holds)
	case op == token.LSS:
		possible = w.assumeLess(st, x, c.members[1], holds)
	case holds:
		possible = w.assume(st, x, summary.NonZero)
		if c.empty {
			w.vanish(st, x)
		}
	case op == token.TYPE && !c.empty:
		w.vanishClones(st, x)
		if c.holds {
			w.reach(st, x, func(v, _ *sym) { w.forget(st, v) })
		}
	}
	if w.decide(st, c) == (summary.Range{}) {
		st.facts[c] = summary.Exactly(int64(bit(holds)))
	}
	return possible
}

func (w *walker) assumeEqual(st *state, x, y *sym, holds bool) bool {
	rx, ry := w.rangeOf(st, x), w.rangeOf(st, y)
	if !holds {
		n, single := ry.Single()
		return !single || w.assume(st, x, summary.Except(n))
	}
	if !x.scalar && !y.scalar && y.kind != constant {
		// Two names for one value: a release through either may settle the other.
		both := slices.Concat(x.leaves(), y.leaves())
		changed := slices.ContainsFunc(both, func(v *sym) bool { return st.refs[v].count != 0 || !v.external() })
		for _, v := range both {
			if v.twinned = true; changed && (st.refs[v].count != 0 || st.refs[v].has(born) || v.handle) {
				w.forget(st, v)
			}
		}
	}
	return w.assume(st, x, ry) && w.assume(st, y, rx)
}

func (w *walker) assumeLess(st *state, x, y *sym, holds bool) bool {
	gap := int64(1)
	if !holds {
		x, y, gap = y, x, 0
	}
	lo, _ := w.rangeOf(st, x).Bounds()
	_, hi := w.rangeOf(st, y).Bounds()
	return (hi == math.MaxInt64 || w.assume(st, x, summary.AtMost(hi-gap))) &&
		(lo == math.MinInt64 || w.assume(st, y, summary.AtLeast(lo+gap)))
}

// conditionPos returns a position within the condition of a branch, if the source has one.
func conditionPos(branch *ssa.If) token.Pos {
	switch cond := branch.Cond.(type) {
	case *ssa.BinOp, *ssa.Call, *ssa.UnOp:
		return cond.Pos()
	}
	return token.NoPos
}
