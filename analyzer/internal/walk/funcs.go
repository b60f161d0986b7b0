package walk

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer/internal/calls"
	"github.com/refleak/refleak/analyzer/internal/evidence"
	"github.com/refleak/refleak/analyzer/internal/finding"
	"github.com/refleak/refleak/analyzer/internal/program"
	"github.com/refleak/refleak/analyzer/internal/summary"
	"github.com/refleak/refleak/internal/convention"
)

// closureCall returns a call of the closure fn with arguments of which nothing is known.
func (w *walker) closureCall(fn *sym) *invocation {
	call := &invocation{callee: w.Calls.Static(fn.function()), fn: fn}
	call.instr, _ = w.instr.(ssa.CallInstruction)
	params := fn.function().Signature.Params().Len()
	call.args = append(repeat(w.fresh(untracked, w.instr, "argument"), params), fn.members...)
	return call
}

// callFunc calls the func value fn once, for its effects on what it captured.
func (w *walker) callFunc(st *state, fn *sym, how release) {
	if st.refs[fn].has(running) || fn.kind == closure && st.refs[fn].has(escaped) && st.refs[fn].has(inexact) {
		return
	}
	st.flag(fn, running)
	how.inexact = how.inexact || st.refs[fn].has(inexact)
	defer func() {
		r := st.refs[fn]
		r.flags &^= running
		st.refs[fn] = r
	}()
	switch fn.kind {
	case once:
		if !st.refs[fn].has(spent) {
			st.flag(fn, spent)
			w.release(st, fn.members[0], how)
		}
	case releaser:
		w.noteFields(fn, evidence.PassedOn)
		w.release(st, w.read(st, w.every(st, fn), true), how)
	default:
		call := w.closureCall(fn)
		bound := w.apply(st, call, w.fillVariables(st, call, true), how)
		for _, b := range call.callee.Joined.Bindings {
			if b.Path.InResult() && b.Kind == summary.Owned {
				w.forget(st, bound[b.Path]) // it went to the code that made the call
			}
		}
	}
}

// callUnknown accounts for a call of a func value whose body is unknown. The caller of
// this function may know it, so the call is counted, as a release would be.
func (w *walker) callUnknown(st *state, call *invocation) {
	fn := call.fn
	if fn.kind == param {
		for i, arg := range call.args {
			if arg.counted != nil && st.refs[arg].count > 0 && (arg.handle || w.fn.Signature.Results().Len() == 0 && len(w.fn.Params) == 1 && !st.refs[arg].deferred.IsValid()) {
				w.handOver(st, arg, handover{gift: summary.Gift{Param: int(fn.n), Terms: summary.Terms{Owned: summary.Bit(i)}}})
				call.args[i] = w.fresh(untracked, w.instr, "given")
			} else if r := st.refs[arg]; arg.handle && r.has(born) && r.deferred.IsValid() {
				w.noteTerms(int(fn.n), summary.Bit(i), false)
			}
		}
	}
	if fn.kind == content && w.captured(fn.parent) && program.IsYield(w.fn, int(fn.root.n)-len(w.fn.Params)) {
		for _, arg := range call.args {
			if st.refs[arg].count > 0 && !st.refs[arg].deferred.IsValid() {
				w.handOver(st, arg, handover{})
			}
		}
	}
	for _, leaf := range fn.leaves() {
		r := st.refs[leaf]
		switch {
		case leaf.kind == closure || leaf.kind == once || leaf.kind == releaser || r.count > 0:
			w.release(st, leaf, release{pos: call.pos()})
		case leaf.kind == param:
			r.count--
			st.refs[leaf] = r
		default:
			w.handOverOwner(st, leaf)
			w.forget(st, leaf)
		}
	}
}

// runOnce executes the like of sync.Once.Do, or returns the like of sync.OnceFunc.
func (w *walker) runOnce(st *state, call *invocation) *sym {
	fn := call.args[len(call.args)-1]
	switch gate := call.args[0]; {
	case !call.callee.Rule.Callback:
		wrapper := w.intern(symKey{kind: once, site: w.instr, n: int64(w.visit)}, fn)
		wrapper.known = summary.NonZero
		return wrapper
	case gate.root.kind != local || st.escaped(gate):
		w.handOver(st, fn, handover{})
	case !st.refs[gate].has(spent):
		st.flag(gate, spent)
		w.release(st, fn, release{pos: call.pos()})
	}
	return w.unknown()
}

// detach accounts for a call that happens at an unknown time, if ever.
func (w *walker) detach(st *state, call *invocation) {
	switch {
	case call.callee == nil:
	case call.op != convention.NoOp || call.callee.Rule.Once || len(call.callee.Outcomes) == 0:
		for _, arg := range call.args {
			w.handOver(st, arg, handover{})
		}
	default:
		for _, arg := range call.args {
			w.touch(st, arg)
		}
		w.applyDetached(st, call, nil)
	}
	if call.fn != nil && call.fn.kind != closure {
		w.handOver(st, call.fn, handover{})
	}
}

// detachFunc accounts for a func value that unknown code may call.
func (w *walker) detachFunc(st *state, fn *sym) {
	if fn.kind == once {
		w.handOver(st, fn.members[0], handover{})
	} else if len(fn.members) > 0 {
		for _, variable := range fn.members {
			w.reach(st, variable, func(v, _ *sym) {
				if sites := st.refs[v].sites; sites != nil {
					w.enclosed[sites.top.site] = true
				}
			})
		}
		w.detach(st, w.closureCall(fn))
	}
}

// applyDetached hands over whatever a call may release or store. If keep is not nil, it
// receives the values that the call is sure to release, which are then left alone.
func (w *walker) applyDetached(st *state, call *invocation, keep func(*sym)) {
	joined := &call.callee.Joined
	if keep == nil {
		joined = w.fillVariables(st, call, false)
	}
	for _, e := range joined.Effects {
		addr, v := w.resolve(st, call, e.Path)
		w.touch(st, v)
		switch {
		case keep != nil && e.Delta == -1 && e.Flags&summary.Escapes == 0:
			keep(v)
		case e.Delta > 0 || e.Flags&summary.Starts != 0:
			w.reach(st, v, func(v, _ *sym) { w.forget(st, v) })
		case e.Flags&(summary.Sometimes|summary.Escapes) == summary.Sometimes:
			w.entrust(st, v, call, w.instr.Pos())
		case e.Flags&(summary.Opens|summary.Escapes) == summary.Opens && e.Delta == 0:
			w.open(st, v)
		case e.Takes():
			w.handOver(st, v, handover{})
			if addr != nil && !addr.external() {
				st.flag(addr, escaped) // what is stored there later may be taken as well
			}
		default:
			w.share(st, v)
			if _, started := w.instr.(*ssa.Go); started && e.Flags&summary.Used != 0 && v.kind != group && !w.Program.Joins(w.fn) {
				r := st.refs[v]
				r.goroutine = w.instr.Pos()
				st.refs[v] = r
				w.checkOutlived(st, v, r)
			}
		}
	}
	for _, b := range joined.Bindings {
		if b.Kind == summary.Alias {
			_, v := w.resolve(st, call, b.Of)
			w.handOver(st, v, handover{})
		}
		if b.Path.InResult() {
			continue
		}
		if addr, old := w.resolve(st, call, b.Path); addr != nil {
			if !joined.Effect(b.Path).Takes() {
				w.handOver(st, old, handover{})
			}
			st.flag(addr, escaped)
			emptied := slices.ContainsFunc(joined.Effects, func(e summary.Effect) bool { return e.Takes() && e.Path.Within(b.Path) })
			for _, leaf := range addr.leaves() {
				leaf.holds = leaf.holds || emptied
				delete(st.cells, leaf)
			}
			if addr.external() {
				w.soil(st, addr)
			}
		}
	}
	w.soilWritten(st, call, call.callee)
}

// fillVariables gives the function's variables the references that a callback may store in them,
// and returns what else any call of it does. That includes the sure stores of one that runs for sure.
func (w *walker) fillVariables(st *state, call *invocation, runs bool) *summary.Outcome {
	rest := call.callee.Joined
	if _, called := w.instr.(*ssa.Call); !called {
		return &rest
	}
	for _, b := range call.callee.Joined.Bindings {
		if b.Path.InResult() || runs && b.Kind == summary.Owned || !call.callee.Summary.Fills(b.Path) {
			continue
		}
		addr, old := w.resolve(st, call, b.Path)
		if addr == nil || st.escaped(addr) {
			continue
		}
		variable, ok := addr.site.(*ssa.Alloc)
		if !ok {
			continue
		}
		rest = rest.Without(func(p summary.Path) bool { return p.Within(b.Path) })
		if st.refs[old].count == 0 {
			v := w.typed(w.fresh(opaque, w.instr, variable.Comment), program.Elem(variable.Type()))
			w.start(st, v, &acquisition{site: w.instr, pos: w.instr.Pos(), variable: variable.Comment, lenient: true})
			st.flag(v, inexact|shared)
			st.cells[addr] = v
		}
	}
	return &rest
}

func (w *walker) soilWritten(st *state, call *invocation, callee *calls.Callee) {
	for i, arg := range call.args {
		if callee.Summary.Writes.Has(i) && (arg.root.kind == local || arg.external() && arg.kind != content) {
			w.reach(st, arg, func(v, _ *sym) { w.soil(st, v) })
		}
	}
}

func isLoopBody(s *sym) bool {
	return s.kind == closure && s.function().Synthetic == "range-over-func yield"
}

// iterate executes a range over a func: its body runs for none, one or two elements.
func (w *walker) iterate(st *state, call *invocation, next []*state) []*state {
	body := call.args[0]
	yields := call.fn.yields
	if call.fn.kind == closure {
		yields = call.callee.Summary.Given(0)
	}
	w.handOver(st, call.fn, handover{})

	running := []*state{st}
	for range turns {
		var ended []*state
		w.visit++
		for _, st := range running {
			next = append(next, w.fork(st))
			turn := w.closureCall(body)
			turn.result = call.result
			for i, p := range body.function().Params {
				turn.args[i] = w.typed(w.fresh(opaque, w.instr, p.Name()), p.Type())
				if yields.Owned.Has(i) {
					w.start(st, turn.args[i], &acquisition{site: call.instr, pos: body.function().Pos()})
					st.flag(turn.args[i], shared)
				} else if yields.Lent.Has(i) {
					st.flag(turn.args[i], lent)
				}
			}
			if params := body.function().Params; len(params) == 2 && program.IsError(params[1].Type()) {
				w.guard(st, turn.args[1], params[1].Type(), turn.args[0])
			}
			ended = w.replay(st, turn, ended)
		}
		running = nil
		for _, st := range ended {
			if w.isNil(st, st.regs[call.result]) {
				next = append(next, st)
			} else {
				running = append(running, st)
			}
		}
	}
	return append(next, running...)
}

// checkOutlived reports a goroutine that uses v although the function, which never waits
// for anything, gives up its last reference.
func (w *walker) checkOutlived(st *state, v *sym, r ref) {
	if r.goroutine.IsValid() && w.spent(st, v, r) {
		w.report(finding.GoroutineOutlives, r.goroutine, v, finding.Note{Kind: finding.Released, Pos: max(r.released, r.deferred)})
	}
}

// visitWith accounts for a call such as list.Each(release): a func that takes over its
// arguments may be called with anything that the call's other arguments hold.
func (w *walker) visitWith(st *state, call *invocation) {
	if call.fn != nil || call.callee.Rule.Origin != "" || !slices.ContainsFunc(call.args, w.consumesArguments) {
		return
	}
	for i, arg := range call.args {
		if arg.holds && arg.kind != closure && call.callee.Summary.Given(i) == (summary.Terms{}) {
			w.open(st, arg)
			w.reach(st, arg, func(v, _ *sym) { w.noteFields(v, evidence.PassedOn) })
			st.flag(arg, when(arg.external() && st.refs[arg].count == 0, escaped|opened))
		}
	}
}

func (w *walker) consumesArguments(fn *sym) bool {
	if fn.kind != closure || !w.Program.Holds(fn.function().Signature.Params()) {
		return false
	}
	return slices.ContainsFunc(w.Calls.Static(fn.function()).Joined.Effects, func(e summary.Effect) bool {
		i, _ := e.Path.Root()
		return i < len(fn.function().Params) && e.Path.IsRoot() && e.Delta < 0
	})
}

// checkCallbacks holds the funcs that a call is given to the terms on which it calls them.
func (w *walker) checkCallbacks(call *invocation) {
	for _, gift := range call.callee.Summary.Gives {
		if gift.Param >= len(call.args) || call.args[gift.Param].kind != closure {
			continue
		}
		fn := call.args[gift.Param].function()
		callback := w.Calls.Static(fn)
		for i, p := range fn.Params {
			path, counted := summary.Param(i), w.Program.Shape(p.Type()).Counted
			f := finding.Finding{Pos: p.Pos(), Type: counted, Name: p.Name(), Notes: []finding.Note{{Kind: finding.Supplied, Pos: call.pos(), Text: call.callee.Name}}}
			switch effect := callback.Joined.Effect(path); {
			case fn.Synthetic != "" || counted == nil || !counted.Handle || len(callback.Outcomes) == 0:
			case gift.Lent.Has(i) && effect.Delta < 0 && effect.Flags&summary.Inexact == 0:
				f.Kind = finding.CallbackReleases
				w.add(f)
			case gift.Owned.Has(i) && !effect.Takes() && !callback.Joined.Aliases(path):
				f.Kind = finding.CallbackDrops
				w.add(f)
			}
		}
	}
}
