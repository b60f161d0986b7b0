package pairs

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// A path remembers the conditions that it has met, so that it takes both of these branches or neither:
//
//	if name != "" { p = C.CString(name) }
//	if name != "" { C.free(unsafe.Pointer(p)) }

// conditions has, by its key, the last place at which a function tests each condition.
type conditions map[string]token.Pos

func (w *walker) findConditions(body *ast.BlockStmt) conditions {
	found := conditions{}
	var note func(e ast.Expr, until token.Pos)
	note = func(e ast.Expr, until token.Pos) {
		e = ast.Unparen(e)
		if not, ok := e.(*ast.UnaryExpr); ok && not.Op == token.NOT {
			note(not.X, until)
		} else if both, ok := e.(*ast.BinaryExpr); ok && (both.Op == token.LAND || both.Op == token.LOR) {
			note(both.X, until)
			note(both.Y, until)
		} else if e != nil {
			key, _ := w.keyOf(e)
			found[key] = max(found[key], until)
		}
	}
	ast.PreorderStack(body, nil, func(n ast.Node, stack []ast.Node) bool {
		until := n.End()
		for _, outer := range stack {
			switch outer.(type) {
			case *ast.FuncLit:
				until = math.MaxInt32
			case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt:
				until = max(until, outer.End())
			}
		}
		switch n := n.(type) {
		case *ast.IfStmt:
			note(n.Cond, until)
		case *ast.ForStmt:
			note(n.Cond, until)
		case *ast.SwitchStmt:
			for _, clause := range n.Body.List {
				for _, e := range clause.(*ast.CaseClause).List {
					if n.Tag != nil {
						e = &ast.BinaryExpr{X: n.Tag, Op: token.EQL, Y: e}
					}
					note(e, until)
				}
			}
		}
		return true
	})
	return found
}

// keyOf spells a condition so that its opposite has the same key, and returns whether it is that opposite.
func (w *walker) keyOf(e ast.Expr) (key string, negated bool) {
	comparison, ok := ast.Unparen(e).(*ast.BinaryExpr)
	if !ok {
		return w.spell(e), false
	}
	x, y := w.spell(comparison.X), w.spell(comparison.Y)
	switch comparison.Op {
	case token.EQL, token.NEQ:
		if x == "nil" {
			x, y = y, x
		}
		return x + "==" + y, comparison.Op == token.NEQ
	case token.LSS, token.GEQ:
		return x + "<" + y, comparison.Op == token.GEQ
	case token.GTR, token.LEQ:
		return y + "<" + x, comparison.Op == token.LEQ
	}
	return w.spell(e), false
}

// spell writes e with the variables that it reads, each as marked does.
func (w *walker) spell(e ast.Expr) string {
	if v := w.variable(e); v != nil {
		return marked(v)
	}
	text := types.ExprString(ast.Unparen(e))
	for n := range ast.Preorder(e) {
		if name, ok := n.(*ast.Ident); ok && w.variable(name) != nil {
			text += marked(w.variable(name))
		} else if _, ok := n.(*ast.FuncLit); ok {
			return fmt.Sprint(text, n.Pos())
		}
	}
	return text
}

func marked(v *types.Var) string { return fmt.Sprintf("‹%d›", v.Pos()) }

// keyOfVariable returns the key of the condition that v is true, or nil: that is, of success.
func (conditions) keyOfVariable(v *types.Var) string {
	if typekind.IsBool(v.Type()) {
		return marked(v)
	}
	return marked(v) + "==nil"
}

func (c conditions) assumeFailure(s *state, v *types.Var) { s.truths[c.keyOfVariable(v)] = false }

// expire drops what no condition from pos on asks about, so that paths can merge. One that a return gives is kept for a statement more.
func (c conditions) expire(s *state, pos token.Pos) {
	for key := range s.truths {
		if c[key] < pos {
			delete(s.truths, key)
		}
	}
}

// invalidate drops the conditions that read v.
func (s *state) invalidate(v *types.Var) {
	for key := range s.truths {
		if strings.Contains(key, marked(v)) {
			delete(s.truths, key)
		}
	}
}

// truthOf returns whether e is true, or nil, if that is known.
func (w *walker) truthOf(s *state, e ast.Expr) (holds, known bool) {
	switch tv := w.info.Types[e]; {
	case tv.IsNil():
		return true, true
	case tv.Value != nil && tv.Value.Kind() == constant.Bool:
		return constant.BoolVal(tv.Value), true
	}
	if v := w.variable(e); v != nil && v.Kind() != types.PackageVar {
		holds, known = s.truths[w.tests.keyOfVariable(v)]
		return holds, known
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		fn, _ := typeutil.Callee(w.info, e).(*types.Func)
		return false, fn != nil && typekind.IsError(w.info.TypeOf(e)) && naming.ErrorMaker(fn.Name())
	case *ast.UnaryExpr:
		return false, e.Op == token.AND
	case *ast.Ident, *ast.SelectorExpr: // such as io.EOF
		v := w.variable(e)
		return false, v != nil && typekind.IsError(v.Type())
	}
	return false, false
}

func (w *walker) branchAll(paths []*state, condition ast.Expr) (yes, no []*state) {
	for _, s := range paths {
		y, n := w.branch(s, condition)
		yes, no = append(yes, y...), append(no, n...)
	}
	return w.merge(yes), w.merge(no)
}

// branch evaluates a condition, and returns the paths on which it holds and those on which it does not.
func (w *walker) branch(s *state, condition ast.Expr) (yes, no []*state) {
	switch e := ast.Unparen(condition).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			no, yes = w.branch(s, e.X)
			return yes, no
		}
	case *ast.BinaryExpr:
		if e.Op == token.LAND || e.Op == token.LOR {
			yes, no = w.branch(s, e.X)
			if e.Op == token.LAND {
				both, one := w.branchAll(yes, e.Y)
				return both, append(no, one...)
			}
			second, neither := w.branchAll(no, e.Y)
			return append(yes, second...), neither
		}
	}
	key, negated := w.keyOf(condition)
	subject := w.evalCondition(s, condition)
	holds, known := s.truths[key]
	if tv := w.info.Types[condition]; tv.Value != nil {
		holds, known = constant.BoolVal(tv.Value) != negated, true
	} else if st := s.status[subject.id]; st.released != nil || subject.isNil {
		holds, known = subject.isNil, true
	}
	ways := map[bool][]*state{}
	for _, way := range []bool{true, false} {
		if known && way != holds {
			continue
		}
		next := s
		if !known {
			next = s.clone()
			next.doubt()
		}
		w.assume(next, key, way, subject)
		ways[way] = []*state{next}
	}
	return ways[!negated], ways[negated]
}

// evalCondition returns the value that the condition compares with nil, if it does.
func (w *walker) evalCondition(s *state, condition ast.Expr) value {
	if e, ok := ast.Unparen(condition).(*ast.BinaryExpr); ok && (e.Op == token.EQL || e.Op == token.NEQ) {
		x, y := w.eval(s, e.X), w.eval(s, e.Y)
		if w.info.Types[e.Y].IsNil() {
			return x
		} else if w.info.Types[e.X].IsNil() {
			return y
		}
		w.comparedAsNumbers(s, e, x, y)
		return value{}
	}
	if e, ok := ast.Unparen(condition).(*ast.BinaryExpr); ok {
		w.comparedAsNumbers(s, e, w.eval(s, e.X), w.eval(s, e.Y))
		return value{}
	}
	w.eval(s, condition)
	return value{}
}

// comparedAsNumbers gives up on a handle that is compared, as in fd < 0, since one way it is no handle.
func (w *walker) comparedAsNumbers(s *state, e *ast.BinaryExpr, x, y value) {
	for i, v := range []value{x, y} {
		if s.status[v.id].acquired != nil && w.info.Types[[]ast.Expr{e.Y, e.X}[i]].Value != nil {
			s.update(v.id, func(st *status) { st.unless = w.variable([]ast.Expr{e.X, e.Y}[i]) })
		}
	}
}

// assume notes that the condition with this key holds, or does not.
func (w *walker) assume(s *state, key string, holds bool, comparedWithNil value) {
	s.truths[key] = holds
	if holds {
		s.update(comparedWithNil.id, func(st *status) { st.isNil = true })
	}
	w.resolvePending(s, comparedWithNil.id, holds)
	for thing, st := range s.status {
		if st.unless == nil || !strings.Contains(key, marked(st.unless)) {
			continue
		}
		switch isNumber := typekind.IsInteger(st.unless.Type()); {
		case isNumber: // fd < 0 and id == 0 are failures, and 0 < id is not
			st.isNil = st.isNil || holds == strings.HasPrefix(key, marked(st.unless))
		case key == w.tests.keyOfVariable(st.unless):
			st.isNil = st.isNil || !holds
		default: // some other test of the error, which may well mean failure
			st.escaped = true
		}
		st.unless = nil
		s.status[thing] = st
	}
}

// resolvePending is for a path that has learnt whether an error is nil, and so whether the call has released its argument:
//
//	if err := send(m); err != nil { // send has put m back
//		pool.Put(m)
func (w *walker) resolvePending(s *state, err id, isNil bool) {
	for thing, st := range s.status {
		if p := st.pending; p != nil && p.err == err {
			if s.update(thing, func(st *status) { st.pending = nil }); p.ifNil == isNil {
				w.end(s, thing, p.at, p.kind)
			}
		}
	}
}
