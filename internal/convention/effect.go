package convention

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/syntax"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// An effect is what a method does to one count that its receiver leads to.
type effect struct {
	path    fieldPath // from the receiver to the count, or to the counted value that holds it
	op      Op
	cleanup cleanup // for a Release: what happens at zero
	below   bool    // the clean-up comes at -1, not at zero
	amount  bool    // it moves the count by its argument, and not by one
	inner   *Type   // the counted type that does the work, if the method only forwards to it
}

// A methodScan gathers the effects of one method from its syntax.
type methodScan struct {
	*inference
	decl  *ast.FuncDecl
	fn    *types.Func
	recv  types.Object
	moves []move
}

// A move is one statement's part in an effect.
type move struct {
	effect
	node ast.Node
}

// effectsOf returns the effects of a method, with paths from the type that declares it.
func (in *inference) effectsOf(fn *types.Func) []effect {
	fn = fn.Origin()
	effects, done := in.effects[fn]
	if done {
		return effects
	}
	in.effects[fn] = nil // recursion adds nothing
	if scan := in.scanOf(fn); scan != nil {
		effects = scan.run()
	}
	in.effects[fn] = effects
	return effects
}

// scanOf returns nil unless fn is a method of the package that can use its receiver.
func (in *inference) scanOf(fn *types.Func) *methodScan {
	decl := in.methods[fn.Origin()]
	if decl == nil {
		return nil
	}
	return &methodScan{inference: in, decl: decl, fn: fn.Origin(), recv: in.pkg.Info.Defs[decl.Recv.List[0].Names[0]]}
}

// pathTo returns the way from the receiver to e, which may start at a variable that points into the receiver.
func (m *methodScan) pathTo(e ast.Expr) (fieldPath, bool) {
	root, path := selectorPath(m.pkg.Info, e)
	if root != m.recv && root != nil && len(path) > 0 && typekind.IsPointer(root.Type()) {
		var prefix fieldPath
		root, prefix = selectorPath(m.pkg.Info, definition(m.pkg.Info, m.decl.Body, root))
		path = append(prefix, path...)
	}
	return path, root == m.recv
}

// effectsThrough returns the effects of a method of the field at path. If that field's type is
// counted, its convention says all there is to say.
func (in *inference) effectsThrough(path fieldPath, fn *types.Func) []effect {
	for i := len(path) - 1; i >= 0; i-- {
		inner := in.typeOf(path[i].Type())
		if inner != nil && inner.Op(fn.Name()) != NoOp {
			counter := fieldsNamed(path[i].Type(), inner.Counter)
			e := effect{path: slices.Concat(path[:i+1], counter), op: inner.Op(fn.Name()), amount: inner.TakesAmount(fn.Name()), inner: inner}
			if inner.Partial {
				e.inner = nil
			}
			return []effect{e}
		}
		if !path[i].Embedded() {
			break
		}
	}
	if path.indirect() {
		return nil
	}
	effects := slices.Clone(in.effectsOf(fn))
	for i := range effects {
		effects[i].path = slices.Concat(path, effects[i].path)
	}
	return effects
}

func (m *methodScan) run() []effect {
	ast.Inspect(m.decl.Body, func(n ast.Node) bool {
		for c, step := range steps(m.pkg.Info, m.decl.Body, n) {
			if path, ok := m.pathTo(c.Target); ok {
				if len(path) == 0 {
					_, path = c.path(m.pkg.Info)
				}
				e := effect{path: path, op: stepOps[step]}
				if op := m.byAmount(c); op != NoOp {
					e.op, e.amount = op, true
				}
				m.moves = append(m.moves, move{e, n})
			}
		}
		if call, ok := n.(*ast.CallExpr); ok && Changes(m.pkg.Info, n) == nil {
			m.scanCall(call)
		}
		return true
	})
	m.moves = slices.DeleteFunc(m.moves, m.precedesPanic)
	var effects []effect
	for _, first := range m.moves {
		same := func(e effect) bool { return slices.Equal(e.path, first.path) }
		if slices.ContainsFunc(effects, same) {
			continue
		}
		moves := slices.DeleteFunc(slices.Clone(m.moves), func(mv move) bool { return !same(mv.effect) })
		if e := m.combine(moves); e.op != NoOp {
			effects = append(effects, e)
		}
	}
	return effects
}

// precedesPanic reports whether mv only backs out before a panic:
//
//	r.Release()
//	panic("already released")
func (m *methodScan) precedesPanic(mv move) bool {
	return m.contains(func(n ast.Node) bool {
		list := syntax.Statements(n)
		if len(list) < 2 || !panics(list) {
			return false
		}
		stmt, ok := list[len(list)-2].(*ast.ExprStmt)
		return ok && stmt.X == mv.node
	})
}

var stepOps = [...]Op{stepUp: Acquire, stepDown: Release, stepOne: Init, stepOther: Adjust}

// byAmount returns what c does if it moves the count by the method's one parameter, the way that the method's name says:
//
//	func (p *Packet) Release(n int32) { if p.refs.Add(-n) == 0 { recycle(p) } }
func (m *methodScan) byAmount(c Change) Op {
	params := m.fn.Signature().Params()
	if params.Len() != 1 || c.Verb != Add && c.Verb != Sub {
		return NoOp
	}
	operand, lowers := c.Operands[0], c.Verb == Sub
	if negated, ok := operand.(*ast.UnaryExpr); ok && negated.Op == token.SUB {
		operand, lowers = negated.X, !lowers
	}
	switch root, path := selectorPath(m.pkg.Info, operand); {
	case root != params.At(0) || len(path) > 0:
	case lowers && naming.Lowers(m.fn.Name()):
		return Release
	case !lowers && naming.Raises(m.fn.Name()) && naming.ForReferences(m.fn.Name()):
		return Acquire
	}
	return NoOp
}

// scanCall follows a call of a method on the receiver or on one of its fields.
func (m *methodScan) scanCall(call *ast.CallExpr) {
	fun, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return
	}
	root, path := selectorPath(m.pkg.Info, fun.X)
	sel := m.pkg.Info.Selections[fun]
	if root != m.recv || sel == nil || sel.Kind() != types.MethodVal {
		return
	}
	for _, e := range m.effectsThrough(append(path, embeddedPath(sel)...), sel.Obj().(*types.Func)) {
		if e.op == IsNil || e.op == IsSet || e.op == Contents {
			continue
		}
		if e.amount && !isConstant(m.pkg.Info, call.Args[0], 1) {
			continue
		}
		if e.amount = false; e.op == Adjust && len(call.Args) == 1 && typekind.IsInteger(m.pkg.Info.TypeOf(call.Args[0])) {
			e.op = stepOps[stepBy(m.pkg.Info, call.Args[0])]
		} else if e.op == Adjust && e.inner == nil {
			continue // the callee's own business; following it would taint every method
		}
		m.moves = append(m.moves, move{e, call})
	}
}

// combine turns all that the method does to one count into a single effect.
func (m *methodScan) combine(moves []move) effect {
	e := moves[0].effect
	has := func(op Op) bool { return slices.ContainsFunc(moves, func(mv move) bool { return mv.op == op }) }
	raises, lowers := has(Acquire) || has(TryAcquire), has(Release)
	direct := slices.ContainsFunc(moves, m.isDirect)
	sig := m.fn.Signature()
	switch {
	case (raises && lowers || has(Adjust)) && canFail(sig) && sig.Params().Len() == 0 && naming.Raises(m.fn.Name()):
		e.op = TryAcquire // raises the count speculatively, and backs out
	case raises && !lowers && !has(Adjust) && m.onlyAcquires(moves):
		e.op = Acquire
		if m.returnsNewHandle(e.path) {
			e.op = Clone
		} else if canFail(sig) {
			e.op = TryAcquire
		}
	case lowers && !raises && !has(Adjust) && m.onlyReleases(moves):
		e.op = Release
		for _, mv := range moves {
			atZero, belowZero := m.cleanupAfter(mv)
			e.below = e.below || atZero <= cleanupRemarks && belowZero != cleanupNone
			e.cleanup = max(e.cleanup, mv.cleanup, atZero, belowZero)
		}
	case len(moves) == 1 && e.op == Init && m.takesOnly(isPlain) && sig.Results().Len() == 0:
	case len(moves) == 1 && e.op == Keep && m.isBrief(moves):
	case direct && (raises || lowers || has(Adjust)):
		e.op = Adjust
	default:
		e.op = NoOp // the analyzer follows the calls
	}
	return e
}

// isDirect reports whether the move changes the integer itself, not through another method.
func (m *methodScan) isDirect(mv move) bool {
	if len(Changes(m.pkg.Info, mv.node)) > 0 {
		return true
	}
	call := mv.node.(*ast.CallExpr)
	return len(call.Args) == 1 && typekind.IsInteger(m.pkg.Info.TypeOf(call.Args[0]))
}

// onlyAcquires reports whether the new reference is the caller's: the method does not hand it
// to a goroutine, a container or a result of another type. One that is named for taking
// a reference may also act on the first, or return what the receiver guards:
//
//	func (v *Version) incRef() { if v.refs++; v.refs == 1 { v.live <- true } }
//	func (s *Shared) AddRef() File { s.refs++; return s.file }
func (m *methodScan) onlyAcquires(moves []move) bool {
	name, counter := m.fn.Name(), moves[0].path
	explicit := naming.Raises(name) && (naming.ForReferences(name) || slices.ContainsFunc(counter.names(), naming.ForReferences))
	for result := range m.fn.Signature().Results().Variables() {
		t := result.Type()
		if !isPlain(t) && !typekind.IsError(t) && !m.returnsReceiver(t, counter) && !m.returnsNewHandle(counter) && (!explicit || !m.returnsField()) {
			return false
		}
	}
	if !naming.Raises(name) {
		return m.fn.Signature().Params().Len() == 0 && m.isBrief(moves)
	}
	takesLabels := m.takesOnly(func(t types.Type) bool { return isPlain(t) && !typekind.IsInteger(t) })
	if explicit {
		return (takesLabels || moves[0].amount) && !m.contains(m.sendsReceiver)
	}
	return takesLabels && !m.contains(handsOn)
}

// returnsField reports whether the first result is always nil, or a field of the receiver that counts nothing itself.
func (m *methodScan) returnsField() bool {
	return m.typeOf(m.fn.Signature().Results().At(0).Type()) == nil && m.alwaysReturns(func(e ast.Expr) bool {
		path, ok := m.pathTo(e)
		return ok && len(path) > 0 && !typekind.IsFunc(path[len(path)-1].Type())
	})
}

// returnsNewHandle reports whether the method's one result is a new pointer to the receiver's count:
//
//	func (h *Handle) AddRef() *Handle { h.cell.refs++; return &Handle{h.cell} }
func (m *methodScan) returnsNewHandle(counter fieldPath) bool {
	results := m.fn.Signature().Results()
	return results.Len() == 1 && namedOf(results.At(0).Type()) == receiverOf(m.fn) && counter.indirect() && m.alwaysReturns(func(e ast.Expr) bool {
		address, ok := e.(*ast.UnaryExpr)
		if !ok {
			return false
		}
		lit, ok := address.X.(*ast.CompositeLit)
		return ok && m.copies(lit, counter[0])
	})
}

// alwaysReturns reports whether each first result is nil or satisfies fits.
func (m *methodScan) alwaysReturns(fits func(ast.Expr) bool) bool {
	return !m.contains(func(n ast.Node) bool {
		ret, ok := n.(*ast.ReturnStmt)
		return ok && (len(ret.Results) == 0 || !m.pkg.Info.Types[ret.Results[0]].IsNil() && !fits(ret.Results[0]))
	})
}

// sendsReceiver reports whether n starts a goroutine, or sends the receiver to one. Either may be whom the reference is for.
func (m *methodScan) sendsReceiver(n ast.Node) bool {
	if send, ok := n.(*ast.SendStmt); ok {
		path, ok := m.pathTo(send.Value)
		return ok && len(path) == 0
	}
	_, starts := n.(*ast.GoStmt)
	return starts
}

// returnsReceiver reports whether a result of type t is the receiver itself, as in "return b",
// or a copy of it that shares its counter.
func (m *methodScan) returnsReceiver(t types.Type, counter fieldPath) bool {
	return (namedOf(t) == receiverOf(m.fn) || types.IsInterface(t)) && !m.contains(func(n ast.Node) bool {
		ret, ok := n.(*ast.ReturnStmt)
		if !ok || len(ret.Results) == 0 {
			return false
		}
		if lit, ok := ret.Results[0].(*ast.CompositeLit); ok && counter.indirect() {
			return len(lit.Elts) > 0 && !m.copies(lit, counter[0])
		}
		root, path := selectorPath(m.pkg.Info, ret.Results[0])
		_, isNil := root.(*types.Nil)
		return !isNil && (root != m.recv || len(path) > 0)
	})
}

// copies reports whether lit takes the field from the receiver.
func (m *methodScan) copies(lit *ast.CompositeLit, field *types.Var) bool {
	return slices.ContainsFunc(lit.Elts, func(value ast.Expr) bool {
		if keyed, ok := value.(*ast.KeyValueExpr); ok {
			value = keyed.Value
		}
		path, ok := m.pathTo(value)
		return ok && slices.Equal(path, fieldPath{field})
	})
}

// onlyReleases reports whether the reference given up is the caller's, on every call.
func (m *methodScan) onlyReleases(moves []move) bool {
	for result := range m.fn.Signature().Results().Variables() {
		if !isPlain(result.Type()) && !typekind.IsError(result.Type()) {
			return false
		}
	}
	if naming.Lowers(m.fn.Name()) {
		return true
	}
	if !m.takesOnly(func(t types.Type) bool { return typekind.IsFunc(t) || isContext(t) }) {
		return false
	}
	// Under any other name, the count must fall before anything can turn the call away.
	for _, stmt := range m.decl.Body.List {
		if encloses(stmt, moves[0].node) {
			branch, ok := stmt.(*ast.IfStmt)
			if ok && m.isDirect(moves[0]) && m.searchFor(moves[0]).sparesLast(branch) {
				return true
			}
			return m.isBrief(moves) || m.isDirect(moves[0]) && (!ok || moves[0].node.End() <= branch.Body.Pos()) ||
				ok && moves[0].node.End() <= branch.Body.Pos()
		}
		if !m.isGuard(stmt) {
			return false
		}
	}
	return false
}

// sparesLast reports whether the branch lowers every reference but the last:
//
//	if t.refs > 1 { t.refs--; return }
//	deleteTexture(t.id)
func (z *zeroSearch) sparesLast(branch *ast.IfStmt) bool {
	return z.test(branch.Cond) != unrelated && z.ending().mayStayAtOne()
}

// isBrief reports whether the method does nothing but the moves, under locks and checks.
func (m *methodScan) isBrief(moves []move) bool {
	for _, stmt := range m.decl.Body.List {
		moved := slices.ContainsFunc(moves, func(mv move) bool { return encloses(stmt, mv.node) })
		if _, returns := stmt.(*ast.ReturnStmt); !moved && !returns && !m.isGuard(stmt) || m.forwardsSometimes(stmt, moves) {
			return false
		}
	}
	return !m.contains(func(n ast.Node) bool {
		if _, isFunc := n.(*ast.FuncLit); isFunc || handsOn(n) {
			return true
		}
		assign, ok := n.(*ast.AssignStmt)
		return ok && !isIdent(assign.Lhs[0]) && !slices.ContainsFunc(moves, func(mv move) bool { return mv.node == n })
	})
}

// forwardsSometimes reports whether stmt leaves it to a condition, other than a test for nil, whether
// another method is asked to move the count. A file that loses its last link may drop its own reference so.
func (m *methodScan) forwardsSometimes(stmt ast.Stmt, moves []move) bool {
	branch, ok := stmt.(*ast.IfStmt)
	if !ok || canFail(m.fn.Signature()) && moves[0].op != Release {
		return false
	}
	if test, ok := branch.Cond.(*ast.BinaryExpr); ok && m.pkg.Info.Types[test.Y].IsNil() {
		return false
	}
	return slices.ContainsFunc(moves, func(mv move) bool { return !m.isDirect(mv) && encloses(branch.Body, mv.node) })
}

// isGuard reports whether stmt takes or drops a lock, asserts something, or tolerates a nil receiver or a spent count.
func (m *methodScan) isGuard(stmt ast.Stmt) bool {
	switch stmt := stmt.(type) {
	case *ast.DeferStmt:
		return isIncidental(stmt.Call)
	case *ast.ExprStmt:
		call, ok := stmt.X.(*ast.CallExpr)
		return ok && isIncidental(call)
	case *ast.IfStmt:
		if test, ok := stmt.Cond.(*ast.BinaryExpr); ok && test.Op == token.EQL && isIdent(test.X) && m.pkg.Info.Types[test.Y].IsNil() {
			return m.pkg.Info.Uses[test.X.(*ast.Ident)] == m.recv
		}
		if _, returns := last(stmt.Body.List).(*ast.ReturnStmt); returns && len(m.moves) > 0 && m.searchFor(m.moves[0]).test(stmt.Cond) > unrelated {
			return true
		}
		return stmt.Else == nil && (fails(m.pkg.Info, stmt.Body.List) || !slices.ContainsFunc(stmt.Body.List, func(s ast.Stmt) bool { return !m.isGuard(s) }))
	}
	return false
}

// handsOn reports whether n passes something to another goroutine, or waits for one, as a semaphore does.
func handsOn(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.GoStmt, *ast.SendStmt, *ast.SelectStmt:
		return true
	case *ast.UnaryExpr:
		return n.Op == token.ARROW
	case *ast.CallExpr:
		return syntax.CalleeName(n) == "Wait"
	}
	return false
}

func (m *methodScan) contains(match func(ast.Node) bool) bool {
	for n := range ast.Preorder(m.decl.Body) {
		if match(n) {
			return true
		}
	}
	return false
}

func (m *methodScan) takesOnly(allowed func(types.Type) bool) bool {
	for param := range m.fn.Signature().Params().Variables() {
		if !allowed(param.Type()) {
			return false
		}
	}
	return true
}
