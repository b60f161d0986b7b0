package pairs

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/refleak/refleak/analyzer/internal/diagnose"
	"github.com/refleak/refleak/analyzer/internal/policy"
	"github.com/refleak/refleak/internal/contract"
)

// endRound finds what a loop's body has acquired, and no variable takes into the next round.
func (w *walker) endRound(s *state, body *ast.BlockStmt) {
	for thing, st := range s.status {
		if !st.isOwed() || !within(st.acquired.pos, body) || st.inside != 0 {
			continue
		}
		isDeferred := slices.ContainsFunc(s.defers, func(d deferred) bool { return within(d.stmt.Pos(), body) })
		outlives := false
		for variable, v := range s.vars {
			outlives = outlives || memoryOf(v) == thing && !within(variable.Pos(), body)
		}
		if !isDeferred && !outlives {
			w.noteOwing(st, body.Rbrace, false)
			s.update(thing, func(st *status) { st.isNil = true })
		}
	}
}

// A leak is an acquire, with what the paths do about it.
type leak struct {
	at    *event
	kind  kind
	drops []drop
	// releasedOnSuccess says that a path which does not fail releases it, and settled that any does or hands it on.
	releasedOnSuccess, releasedOnFailure, settled bool
	// contained says that a path stores it in a container, where a loop that seems not to run may be what frees it.
	contained bool
}

// A drop is a path that ends with the release still owed.
type drop struct {
	pos      token.Pos
	failing  bool
	passedTo []cParam
}

func (w *walker) noteOwing(st status, pos token.Pos, failing bool) {
	if st.acquired == nil || w.secondRound || w.runsOnce() {
		return
	}
	l := w.owing[st.acquired]
	if l == nil {
		l = &leak{at: st.acquired, kind: st.acquiredAs}
		w.owing[st.acquired], w.leaks = l, append(w.leaks, l)
	}
	l.settled, l.contained = l.settled || st.isSettled(), l.contained || st.inside != 0
	l.releasedOnSuccess = l.releasedOnSuccess || st.released != nil && !failing
	l.releasedOnFailure = l.releasedOnFailure || st.released != nil && failing
	if st.isOwed() {
		l.drops = append(l.drops, drop{pos, failing, st.passedTo})
	}
}

// runsOnce reports whether the function is an init, or is given to a sync.Once. What it makes is there for as long as the process.
func (w *walker) runsOnce() bool {
	decl, ok := w.node.(*ast.FuncDecl)
	return ok && decl.Recv == nil && decl.Name.Name == "init" || w.givenToOnce[w.node]
}

// reportLeaks comes last, when all is known of what the package's C functions do with their arguments.
func (c *checker) reportLeaks() {
	for _, l := range c.leaks {
		i := slices.IndexFunc(l.drops, func(d drop) bool {
			// Freeing it only when the call fails says that the call takes it over.
			if len(d.passedTo) > 0 && !d.failing && l.releasedOnFailure && !l.releasedOnSuccess {
				return false
			}
			return l.releasedOnSuccess && d.failing || !slices.ContainsFunc(d.passedTo, func(p cParam) bool { return !c.c.borrows(p, l.kind) })
		})
		if i < 0 || l.contained && l.settled {
			continue
		}
		d := analysis.Diagnostic{Pos: l.at.pos, Category: diagnose.Leak, Message: "the result of " + l.at.callee + " is never " + l.kind.released()}
		if l.settled {
			d.Message = "the result of " + l.at.callee + " is not " + l.kind.released() + " on every path"
			d.Related = []analysis.RelatedInformation{{Pos: l.drops[i].pos, Message: "this path drops it"}}
		}
		var assumes contract.Set
		if j := slices.IndexFunc(l.drops[i].passedTo, func(p cParam) bool { return !c.c.freedAfter[p] }); j >= 0 && !l.releasedOnSuccess {
			if !policy.CBorrows.On() {
				continue
			}
			p := l.drops[i].passedTo[j]
			d.Message += fmt.Sprintf(`, assuming that C.%s does not take it over; if it does, declare "func C.%[1]s: consume %d"`, p.function, p.index+1)
			assumes = policy.CBorrows.Assumed()
		}
		c.report(d, l.kind, assumes)
	}
}
