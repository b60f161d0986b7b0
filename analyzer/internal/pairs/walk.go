package pairs

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/refleak/refleak/analyzer/internal/diagnose"
	"github.com/refleak/refleak/internal/convention/typekind"
)

const (
	// maxPaths bounds the states at one statement. The rest are dropped, which can hide a fault but not invent one.
	maxPaths = 48
	// maxParams is the highest id that a parameter may have.
	maxParams = 64
	// maxInlining bounds function literals that call each other.
	maxInlining = 4
)

// A walker follows the paths of one function.
type walker struct {
	*checker
	node    ast.Node
	sig     *types.Signature
	params  []*types.Var
	initial map[*types.Var]id
	// fieldsRead has the fields of each parameter that some path has read.
	fieldsRead map[id][]string

	ids    map[origin]id
	events map[token.Pos]*event
	// outer has the things that outlive the function: its parameters, the globals, and their parts.
	outer map[id]bool
	tests conditions
	// volatile has the variables that a function literal assigns to.
	volatile map[*types.Var]bool
	inlined  map[*ast.FuncLit]bool

	frame *frame
	// secondRound is set while a loop's body is walked again, only to find what it releases twice.
	secondRound bool
	// deferring is the defer statement whose call is running.
	deferring  *deferred
	exits      []exit
	incomplete bool

	suspicions map[suspicionKey]*suspicion
	owing      map[*event]*leak
}

// An origin is the expression that first gives a thing.
type origin struct {
	node        ast.Node
	index       int
	secondRound bool
}

// A frame is the function, or a literal that is walked in place.
type frame struct {
	sig      *types.Signature
	depth    int
	returned []*state
	// jumps has the paths that are on their way to a break's, a continue's or a goto's target.
	jumps map[jump][]*state
}

type jump struct {
	token token.Token
	label string
}

func (c *checker) walk(node ast.Node, body *ast.BlockStmt, sig *types.Signature) (w *walker) {
	w = &walker{
		checker: c, node: node, sig: sig, params: parameters(sig), initial: map[*types.Var]id{}, fieldsRead: map[id][]string{},
		ids: map[origin]id{}, events: map[token.Pos]*event{}, outer: map[id]bool{}, inlined: map[*ast.FuncLit]bool{},
		frame: &frame{sig: sig, jumps: map[jump][]*state{}}, suspicions: map[suspicionKey]*suspicion{}, owing: map[*event]*leak{},
	}
	defer func() {
		if cause := recover(); cause != nil {
			w.incomplete = true
			message := fmt.Sprint("the pools and pairs of this function were not checked, because of a fault in refleak: ", cause)
			c.report(analysis.Diagnostic{Pos: node.Pos(), Category: diagnose.Internal, Message: message}, none, "")
		}
	}()
	w.tests, w.volatile = w.findConditions(body), w.findVolatile(body)
	s := newState()
	for i, param := range w.params[:min(len(w.params), maxParams)] {
		w.initial[param], w.outer[id(i+1)] = id(i+1), true
		s.vars[param] = value{id: id(i + 1)}
	}
	for result := range sig.Results().Variables() {
		w.assignZero(s, result)
	}
	for _, s := range w.block([]*state{s}, body.List) {
		w.leave(s, &ast.ReturnStmt{Return: body.Rbrace})
	}
	w.reportSuspicions()
	c.walkLiterals(body, w.inlined)
	return w
}

// fresh returns the thing that the index'th value of n is.
func (w *walker) fresh(n ast.Node, index int) value {
	key := origin{n, index, w.secondRound}
	if w.ids[key] == 0 {
		w.ids[key] = id(maxParams + 1 + len(w.ids))
	}
	return value{id: w.ids[key]}
}

func (w *walker) findVolatile(body *ast.BlockStmt) map[*types.Var]bool {
	volatile := map[*types.Var]bool{}
	ast.PreorderStack(body, nil, func(n ast.Node, stack []ast.Node) bool {
		assign, _ := n.(*ast.AssignStmt)
		for i := len(stack) - 1; assign != nil && i > 1; i-- {
			literal, ok := stack[i].(*ast.FuncLit)
			if _, isDeferred := stack[i-2].(*ast.DeferStmt); !ok || isDeferred {
				continue
			}
			for _, target := range assign.Lhs {
				if v := w.variable(target); v != nil && v.Pos() < literal.Pos() {
					volatile[v] = true
				}
			}
		}
		return true
	})
	return volatile
}

// merge drops the paths that others stand for.
func (w *walker) merge(paths []*state) []*state {
	if len(paths) < 2 {
		return paths
	}
	seen := map[string]bool{}
	paths = slices.DeleteFunc(paths, func(s *state) bool {
		key := s.key()
		defer func() { seen[key] = true }()
		return seen[key]
	})
	w.incomplete = w.incomplete || len(paths) > maxPaths
	return paths[:min(len(paths), maxPaths)]
}

func (w *walker) block(paths []*state, list []ast.Stmt) []*state {
	for _, stmt := range list {
		label := ""
		if labelled, ok := stmt.(*ast.LabeledStmt); ok {
			label, stmt = labelled.Label.Name, labelled.Stmt
			paths = append(paths, w.frame.take(token.GOTO, label)...)
		}
		for _, s := range paths {
			w.tests.expire(s, stmt.Pos())
		}
		if paths = w.merge(paths); len(paths) > 0 {
			paths = w.statement(paths, stmt, label)
		}
	}
	return paths
}

// take returns the paths that have jumped to the label.
func (f *frame) take(tok token.Token, label string) []*state {
	paths := f.jumps[jump{tok, label}]
	delete(f.jumps, jump{tok, label})
	return paths
}

// catching runs walk, and returns the paths that leave it by tok, with no label or with this one.
func (f *frame) catching(tok token.Token, label string, walk func()) []*state {
	outer := f.take(tok, "")
	walk()
	caught := append(f.take(tok, ""), f.take(tok, label)...)
	f.jumps[jump{tok, ""}] = outer
	return caught
}

func (w *walker) optional(paths []*state, stmt ast.Stmt) []*state {
	if stmt == nil {
		return paths
	}
	return w.statement(paths, stmt, "")
}

func (w *walker) statement(paths []*state, stmt ast.Stmt, label string) (after []*state) {
	switch stmt := stmt.(type) {
	case *ast.BlockStmt:
		return w.block(paths, stmt.List)
	case *ast.LabeledStmt:
		return w.block(paths, []ast.Stmt{stmt})
	case *ast.IfStmt:
		return w.ifStatement(w.optional(paths, stmt.Init), stmt)
	case *ast.ForStmt, *ast.RangeStmt:
		broken := w.frame.catching(token.BREAK, label, func() { after = w.loop(paths, stmt, label) })
		return append(after, broken...)
	case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		broken := w.frame.catching(token.BREAK, label, func() { after = w.cases(paths, stmt) })
		return append(after, broken...)
	case *ast.BranchStmt:
		to := jump{token: stmt.Tok}
		if stmt.Label != nil {
			to.label = stmt.Label.Name
		}
		w.incomplete = w.incomplete || stmt.Tok == token.GOTO && w.info.Uses[stmt.Label].Pos() < stmt.Pos()
		w.frame.jumps[to] = append(w.frame.jumps[to], paths...)
		return nil
	}
	for _, s := range paths {
		after = append(after, w.simple(s, stmt)...)
	}
	return after
}

// simple runs a statement that has no others inside it.
func (w *walker) simple(s *state, stmt ast.Stmt) []*state {
	switch stmt := stmt.(type) {
	case *ast.ReturnStmt:
		w.leave(s, stmt)
		return nil
	case *ast.ExprStmt:
		if call, ok := ast.Unparen(stmt.X).(*ast.CallExpr); ok && !w.info.Types[call.Fun].IsType() {
			return w.run(s, w.operandsOf(s, call))
		}
		w.eval(s, stmt.X)
	case *ast.AssignStmt:
		w.assignment(s, stmt.Lhs, stmt.Rhs, stmt.Tok)
	case *ast.DeclStmt:
		w.declaration(s, stmt.Decl.(*ast.GenDecl))
	case *ast.IncDecStmt:
		w.assign(s, stmt.X, w.fresh(stmt, 0), nil)
	case *ast.SendStmt:
		w.eval(s, stmt.Chan)
		v := w.use(s, stmt.Value)
		s.escape(v)
		w.share(s, v, sharing{pos: stmt.Pos(), how: "sent"})
	case *ast.DeferStmt:
		if call := w.operandsOf(s, stmt.Call); !w.secondRound {
			s.defers = append(s.defers, deferred{stmt: stmt, call: call})
		}
	case *ast.GoStmt:
		w.goStatement(s, stmt)
	}
	return []*state{s}
}

func (w *walker) ifStatement(paths []*state, stmt *ast.IfStmt) (after []*state) {
	// Each path is followed apart, since what it may be sure of afterwards depends on both of its ways.
	for _, s := range w.merge(paths) {
		before := s.clone()
		yes, no := w.branch(s, stmt.Cond)
		undecided := len(yes) > 0 && len(no) > 0
		if len(yes) > 0 {
			yes = w.block(yes, stmt.Body.List)
		}
		if len(no) > 0 {
			no = w.optional(no, stmt.Else)
		}
		for _, s := range slices.Concat(yes, no) {
			if undecided {
				s.rejoin(before, len(yes) > 0 && len(no) > 0)
			}
			after = append(after, s)
		}
	}
	return after
}

// rejoin is for a path that has come out of a branch. If every way leads here, the choice casts no doubt on what came before it.
func (s *state) rejoin(before *state, everyWay bool) {
	if !everyWay {
		return
	}
	for thing, st := range before.status {
		if st.released != nil {
			s.update(thing, func(now *status) { now.doubtful = st.doubtful })
		}
	}
	s.guessed, s.defers = before.guessed, slices.Clone(s.defers)
	for i := len(before.defers); i < len(s.defers); i++ {
		s.defers[i].doubtful = true
	}
}

func (w *walker) cases(paths []*state, stmt ast.Stmt) (after []*state) {
	var clauses []ast.Stmt
	var tag ast.Expr
	switch stmt := stmt.(type) {
	case *ast.SwitchStmt:
		paths, clauses, tag = w.optional(paths, stmt.Init), stmt.Body.List, stmt.Tag
	case *ast.TypeSwitchStmt:
		return w.typeSwitch(w.optional(paths, stmt.Init), stmt)
	case *ast.SelectStmt:
		for _, clause := range stmt.Body.List {
			clause, chosen := clause.(*ast.CommClause), guesses(paths)
			after = append(after, w.block(w.optional(chosen, clause.Comm), clause.Body)...)
		}
		return after
	}
	entering := make([][]*state, len(clauses)+1)
	otherwise := len(clauses)
	for i, clause := range clauses {
		if clause.(*ast.CaseClause).List == nil {
			otherwise = i
		}
		for _, condition := range clause.(*ast.CaseClause).List {
			if tag != nil {
				condition = &ast.BinaryExpr{X: tag, OpPos: condition.Pos(), Op: token.EQL, Y: condition}
			}
			var yes []*state
			yes, paths = w.branchAll(paths, condition)
			entering[i] = append(entering[i], yes...)
		}
	}
	// A switch on a value is often complete without a default, so only a fault on every path counts there.
	if entering[otherwise] = append(entering[otherwise], paths...); tag != nil && otherwise == len(clauses) {
		w.skipCases(paths, stmt)
	}
	for i, clause := range clauses {
		paths := append(entering[i], w.frame.take(token.FALLTHROUGH, "")...)
		after = append(after, w.block(paths, clause.(*ast.CaseClause).Body)...)
	}
	return append(after, entering[len(clauses)]...)
}

// skipCases excuses, on paths that match no case, what the cases have to do with.
func (w *walker) skipCases(paths []*state, stmt ast.Stmt) {
	for _, s := range paths {
		w.escapeCaptured(s, stmt)
	}
}

func guesses(paths []*state) (copies []*state) {
	for _, s := range paths {
		s = s.clone()
		s.doubt()
		copies = append(copies, s)
	}
	return copies
}

func (w *walker) typeSwitch(paths []*state, stmt *ast.TypeSwitchStmt) (after []*state) {
	var subject ast.Expr
	for n := range ast.Preorder(stmt.Assign) {
		if assertion, ok := n.(*ast.TypeAssertExpr); ok && subject == nil {
			subject = assertion.X
		}
	}
	values, hasDefault := make([]value, len(paths)), false
	for i, s := range paths {
		values[i] = w.eval(s, subject)
	}
	for _, clause := range stmt.Body.List {
		clause, chosen := clause.(*ast.CaseClause), guesses(paths)
		for i, s := range chosen {
			if v, ok := w.info.Implicits[clause].(*types.Var); ok {
				s.vars[v] = values[i]
			}
		}
		after, hasDefault = append(after, w.block(chosen, clause.Body)...), hasDefault || clause.List == nil
	}
	if !hasDefault {
		paths = guesses(paths)
		w.skipCases(paths, stmt)
		after = append(after, paths...)
	}
	return after
}

// loop goes round no times and once. It goes round again only where the first round has released something.
func (w *walker) loop(paths []*state, stmt ast.Stmt, label string) (after []*state) {
	var enter func([]*state) (inside, outside []*state)
	var body *ast.BlockStmt
	var post ast.Stmt
	switch stmt := stmt.(type) {
	case *ast.ForStmt:
		paths, body, post = w.optional(paths, stmt.Init), stmt.Body, stmt.Post
		enter = func(paths []*state) (inside, outside []*state) {
			if stmt.Cond == nil {
				return paths, nil
			}
			return w.branchAll(paths, stmt.Cond)
		}
	case *ast.RangeStmt:
		body = stmt.Body
		enter = func(paths []*state) (inside, outside []*state) {
			inside = guesses(paths)
			for _, s := range inside {
				w.enterRange(s, stmt)
			}
			return inside, paths
		}
	}
	round := func(paths []*state) (ended []*state) {
		continued := w.frame.catching(token.CONTINUE, label, func() { ended = w.block(paths, body.List) })
		return w.merge(w.optional(append(ended, continued...), post))
	}
	inside, after := enter(paths)
	ended := round(inside)
	var again []*state
	for _, s := range ended {
		w.endRound(s, body)
		if certain := s.releasedWithin(body); certain != nil && !w.secondRound {
			again = append(again, certain)
		}
	}
	if len(again) > 0 {
		w.walkAgain(again, enter, round)
	}
	_, outside := enter(ended)
	return append(after, outside...)
}

// releasedWithin returns a copy of s if it has surely released something in the block, and otherwise nil.
func (s *state) releasedWithin(block *ast.BlockStmt) *state {
	for _, st := range s.status {
		if st.released != nil && !st.doubtful && block.Pos() < st.released.pos && st.released.pos < block.End() {
			return s.clone()
		}
	}
	return nil
}

func (w *walker) walkAgain(paths []*state, enter func([]*state) (inside, outside []*state), round func([]*state) []*state) {
	outer := w.frame
	w.frame, w.secondRound = &frame{sig: outer.sig, depth: outer.depth + 1, jumps: map[jump][]*state{}}, true
	for _, s := range paths {
		before := s.clone()
		inside, _ := enter([]*state{s})
		for _, s := range inside {
			s.rejoin(before, true)
		}
		round(inside)
	}
	w.frame, w.secondRound = outer, false
}

func (w *walker) enterRange(s *state, stmt *ast.RangeStmt) {
	w.use(s, stmt.X)
	if _, isChannel := w.info.TypeOf(stmt.X).Underlying().(*types.Chan); isChannel {
		s.waited()
	}
	for i, target := range []ast.Expr{stmt.Key, stmt.Value} {
		if target != nil {
			w.assign(s, target, w.fresh(stmt, i), nil)
		}
	}
}

// leave returns from the frame.
func (w *walker) leave(s *state, stmt *ast.ReturnStmt) {
	results := w.frame.sig.Results()
	values := w.evalAll(s, stmt.Results, results.Len())
	failing := w.isFailing(s, stmt, values)
	for i := range results.Len() {
		switch result := results.At(i); {
		case len(stmt.Results) == 0:
			values[i] = s.vars[result]
		case len(stmt.Results) == results.Len():
			w.setVariable(s, result, values[i], stmt.Results[i])
		default:
			w.setVariable(s, result, values[i], nil)
		}
	}
	if w.frame.depth > 0 {
		s.results, w.frame.returned = values, append(w.frame.returned, s)
		return
	}
	if failing {
		w.tests.assumeFailure(s, results.At(results.Len()-1))
	}
	for _, s := range w.runDefers(s, 0) {
		values := slices.Clone(values)
		for i := range values {
			// A deferred function may have changed it, or have detached it from its holder.
			now := s.vars[results.At(i)]
			values[i].id, values[i].base, values[i].isNil = now.id, now.base, now.isNil
		}
		w.judgeExit(exit{s, values, failing}, stmt)
	}
}

// isFailing reports whether a return gives an error, or false.
func (w *walker) isFailing(s *state, stmt *ast.ReturnStmt, values []value) bool {
	results := w.frame.sig.Results()
	if results.Len() == 0 || !typekind.IsVerdict(results.At(results.Len()-1).Type()) {
		return false
	}
	last, isBool := results.At(results.Len()-1), typekind.IsBool(results.At(results.Len()-1).Type())
	if len(stmt.Results) != results.Len() {
		holds, known := s.truths[w.tests.keyOfVariable(last)]
		return len(stmt.Results) == 0 && known && !holds
	}
	if holds, known := w.truthOf(s, stmt.Results[results.Len()-1]); known {
		return !holds
	}
	// Nothing else is returned, as in: return nil, wrap(err)
	return !isBool && results.Len() > 1 && !slices.ContainsFunc(stmt.Results[:results.Len()-1], func(e ast.Expr) bool {
		_, isLiteral := e.(*ast.CompositeLit)
		return !w.info.Types[e].IsNil() && w.info.Types[e].Value == nil && !isLiteral
	})
}

// runDefers runs the deferred calls, but for the first few.
func (w *walker) runDefers(s *state, kept int) (after []*state) {
	if len(s.defers) <= kept {
		return []*state{s}
	}
	outer, d := w.deferring, s.defers[len(s.defers)-1]
	s.defers, s.guessed = slices.Clip(s.defers[:len(s.defers)-1]), false
	// It runs whichever way the function has gone.
	for thing := range s.status {
		s.update(thing, func(st *status) {
			st.doubtful = d.doubtful && st.released != nil && !w.encloses(st.released.pos, d.stmt.Pos())
		})
	}
	w.deferring = &d
	paths := w.run(s, d.call)
	w.deferring = outer
	for _, s := range w.merge(paths) {
		after = append(after, w.runDefers(s, kept)...)
	}
	w.incomplete = w.incomplete || len(after) > maxPaths
	return after[:min(len(after), maxPaths)]
}

// inline walks a function literal in place.
func (w *walker) inline(s *state, literal *ast.FuncLit, args []value) (after []*state) {
	outer, sig, kept := w.frame, w.info.TypeOf(literal).(*types.Signature), len(s.defers)
	w.frame, w.inlined[literal] = &frame{sig: sig, depth: outer.depth + 1, jumps: map[jump][]*state{}}, true
	for i, param := range parameters(sig) {
		if w.setVariable(s, param, w.fresh(literal, i), nil); i < len(args) && !sig.Variadic() {
			s.vars[param] = args[i]
		}
	}
	for result := range sig.Results().Variables() {
		w.assignZero(s, result)
	}
	for _, s := range w.block([]*state{s}, literal.Body.List) {
		w.leave(s, &ast.ReturnStmt{Return: literal.Body.Rbrace})
	}
	returned := w.merge(w.frame.returned)
	w.frame = outer
	for _, s := range returned {
		results := s.results
		for _, s := range w.runDefers(s, kept) {
			s.results, after = results, append(after, s)
		}
	}
	return after
}
