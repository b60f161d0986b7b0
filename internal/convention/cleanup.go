package convention

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"sync"
)

// A cleanup grades what a method does once a count has reached zero.
type cleanup uint8

const (
	cleanupNone    cleanup = iota
	cleanupSignals         // wakes someone or tells the caller, as a wait group would too
	cleanupActs            // changes state or calls something
	cleanupFrees           // gives a resource back
)

// A vocabulary recognises a family of names. Names only ever add to evidence from behaviour.
type vocabulary func() *regexp.Regexp

func words(pattern string) vocabulary {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func (v vocabulary) MatchString(name string) bool { return v().MatchString(name) }

var (
	referenceName  = words(`(^ref|Ref|[uU]nref|[dD]eref|(inc|dec|add|n|num)r?ref)(s|[cC]n?t|[cC]ount(er)?|erences?)?($|[A-Z_0-9])|^[rR]etain|^rc$`)
	acquireName    = words(`^(?i:(try|must)?((inc|incr|increment|add|take|get)?_?ref(s|erence|count|cnt)?|retain|acquire|inc|incr|hold|pin|share|grab|use))(Locked|Ref)?$|[a-z]Ref$`)
	releaseName    = words(`^(?i:(dec|decr|decrement|un|de|drop|put|release)_?ref(s|erence|count|cnt)?|release|free|put|dec|decr|drop|unpin|unuse)(Locked|Ref)?$|[a-z](Unref|DecRef)(Locked)?$`)
	freeingName    = words(`(?i)close|free|^put|unmap|release|destroy|dispose|delete|remove|recycle|clean|final|dealloc|unref|decr?ref|teardown|shutdown|evict`)
	wakingName     = words(`^(Broadcast|Signal|Done|close|(?i:notify|wake).*)$`)
	incidentalName = words(`^(R?(Lock|Unlock)|panic|len|cap|Load.*|Err(orf)?|Sprint.*|(?i:assert|trace|log|debug|print|fatal|warn).*)$`)
)

func calleeName(call *ast.CallExpr) string {
	switch fun := ast.Unparen(call.Fun).(type) {
	case *ast.Ident:
		return fun.Name
	case *ast.SelectorExpr:
		return fun.Sel.Name
	}
	return ""
}

// isIncidental reports whether a call locks, logs or asserts.
func isIncidental(call *ast.CallExpr) bool { return incidentalName.MatchString(calleeName(call)) }

// fails reports whether stmts end in a panic, or return an error or false.
func fails(info *types.Info, stmts []ast.Stmt) bool {
	if len(stmts) == 0 {
		return false
	}
	switch last := stmts[len(stmts)-1].(type) {
	case *ast.ExprStmt:
		call, ok := last.X.(*ast.CallExpr)
		return ok && calleeName(call) == "panic"
	case *ast.ReturnStmt:
		if len(last.Results) > 0 {
			tv := info.Types[last.Results[len(last.Results)-1]]
			return tv.Type != nil && isError(tv.Type) || tv.Value != nil && tv.Value.String() == "false"
		}
	}
	return false
}

// A zeroSearch looks for the code that runs only when a count has fallen to zero.
type zeroSearch struct {
	*methodScan
	lowered move
	copies  map[types.Object]bool  // variables that hold the count
	lasts   map[types.Object]bool  // variables that hold "the count is zero"
	found   [belowZero + 1]cleanup // by the polarity of the branch
}

func (m *methodScan) cleanupAfter(lowered move) (atZero, below cleanup) {
	z := zeroSearch{methodScan: m, lowered: lowered, copies: map[types.Object]bool{}, lasts: map[types.Object]bool{}}
	for n := range ast.Preorder(m.decl.Body) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			z.noteCopies(n)
		case *ast.ReturnStmt:
			for _, result := range n.Results {
				p := z.test(result)
				if z.isCount(result) {
					p = whenZero
				}
				z.note(max(p, -p), cleanupSignals)
			}
		}
	}
	for n := range ast.Preorder(m.decl.Body) {
		switch n := n.(type) {
		case *ast.BlockStmt:
			z.searchBlock(n.List)
		case *ast.CaseClause:
			z.searchBlock(n.Body)
		}
	}
	return z.found[whenZero], z.found[belowZero]
}

func (z *zeroSearch) noteCopies(assign *ast.AssignStmt) {
	if len(assign.Lhs) != len(assign.Rhs) {
		return
	}
	for i, rhs := range assign.Rhs {
		if id, ok := assign.Lhs[i].(*ast.Ident); ok {
			obj := z.pkg.Info.ObjectOf(id)
			z.copies[obj] = z.copies[obj] || z.isCount(rhs)
			z.lasts[obj] = z.lasts[obj] || z.test(rhs) == whenZero
		}
	}
}

// isCount reports whether e is the value of the lowered count.
func (z *zeroSearch) isCount(e ast.Expr) bool {
	e = ast.Unparen(e)
	if t := z.pkg.Info.TypeOf(e); t == nil || !isInteger(t) {
		return false
	}
	if call, ok := e.(*ast.CallExpr); ok {
		if e == z.lowered.node {
			return true
		}
		if len(call.Args) == 1 { // a conversion, or atomic.LoadInt32(&x)
			return z.isCount(call.Args[0]) || z.isCounter(call.Args[0])
		}
		fun, ok := call.Fun.(*ast.SelectorExpr)
		return ok && z.isCounter(fun.X)
	}
	root, path := selectorPath(z.pkg.Info, e)
	return len(path) == 0 && z.copies[root] || z.isCounter(e)
}

func (z *zeroSearch) isCounter(e ast.Expr) bool {
	root, path := selectorPath(z.pkg.Info, e)
	return root == z.recv && slices.Equal(path, z.lowered.path)
}

// A polarity says when a condition holds. The negative ones are the opposites.
type polarity int8

const (
	unrelated polarity = iota
	whenZero
	belowZero
)

func (z *zeroSearch) note(p polarity, c cleanup) { z.found[p] = max(z.found[p], c) }

func (z *zeroSearch) test(cond ast.Expr) polarity {
	switch cond := ast.Unparen(cond).(type) {
	case *ast.Ident:
		if z.lasts[z.pkg.Info.Uses[cond]] {
			return whenZero
		}
	case *ast.CallExpr:
		if cond == z.lowered.node && z.lowered.cleanup != cleanupNone && isBool(z.pkg.Info.TypeOf(cond)) {
			return whenZero
		}
	case *ast.UnaryExpr:
		if cond.Op == token.NOT {
			return -z.test(cond.X)
		}
	case *ast.BinaryExpr:
		if cond.Op == token.LAND || cond.Op == token.LOR {
			if p := z.test(cond.X); p != unrelated {
				return p
			}
			return z.test(cond.Y)
		}
		if z.isCount(cond.X) {
			return z.compare(cond.Op, cond.Y)
		}
		if z.isCount(cond.Y) && (cond.Op == token.EQL || cond.Op == token.NEQ) {
			return z.compare(cond.Op, cond.X)
		}
	}
	return unrelated
}

// compare classifies "count op limit". The last reference shows as 1 before the count is lowered,
// and as -1 afterwards where zero stands for one reference.
func (z *zeroSearch) compare(op token.Token, limit ast.Expr) polarity {
	is := func(n int64) bool { return isConstant(z.pkg.Info, limit, n) }
	switch op {
	case token.NEQ:
		return -z.compare(token.EQL, limit)
	case token.GTR:
		return -z.compare(token.LEQ, limit)
	case token.GEQ:
		return -z.compare(token.LSS, limit)
	case token.EQL, token.LEQ, token.LSS:
		if is(-1) || is(0) && op == token.LSS {
			return belowZero
		}
		if is(0) || is(1) {
			return whenZero
		}
	}
	return unrelated
}

func (z *zeroSearch) searchBlock(stmts []ast.Stmt) {
	for i, stmt := range stmts {
		switch stmt := stmt.(type) {
		case *ast.IfStmt:
			z.searchIf(stmt, stmts[i+1:])
		case *ast.SwitchStmt:
			z.searchSwitch(stmt, stmts[i+1:])
		}
	}
}

func (z *zeroSearch) searchIf(stmt *ast.IfStmt, rest []ast.Stmt) {
	p := z.test(stmt.Cond)
	z.branch(p, stmt.Body.List, rest)
	if p < unrelated && stmt.Else != nil {
		z.grade(-p, []ast.Stmt{stmt.Else})
	}
	if next, ok := stmt.Else.(*ast.IfStmt); ok {
		z.searchIf(next, rest)
	}
}

func (z *zeroSearch) searchSwitch(stmt *ast.SwitchStmt, rest []ast.Stmt) {
	otherwise := unrelated
	for _, c := range stmt.Body.List {
		c := c.(*ast.CaseClause)
		p := unrelated
		switch {
		case c.List == nil:
			p = otherwise
		case stmt.Tag == nil:
			p = z.test(c.List[0])
		case z.isCount(stmt.Tag):
			p = z.compare(token.EQL, c.List[0])
		}
		z.branch(p, c.Body, rest)
		otherwise = max(otherwise, -p)
	}
}

// branch grades the body of a branch for the last release, or what follows one that returns for the others.
func (z *zeroSearch) branch(p polarity, body, rest []ast.Stmt) {
	if p > unrelated {
		z.grade(p, body)
	} else if p < unrelated && len(body) > 0 {
		if _, returns := body[len(body)-1].(*ast.ReturnStmt); returns {
			z.grade(-p, rest)
		}
	}
}

// grade records the strongest clean-up among stmts. A branch that only complains is none.
func (z *zeroSearch) grade(p polarity, stmts []ast.Stmt) {
	for _, stmt := range stmts {
		ast.Inspect(stmt, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.CallExpr:
				if isIncidental(n) {
					return false
				}
				z.note(p, z.gradeCall(n))
			case *ast.AssignStmt:
				if root, path := selectorPath(z.pkg.Info, n.Lhs[0]); root != nil && !isIdent(n.Lhs[0]) && !slices.Equal(path, z.lowered.path) {
					z.note(p, cleanupActs)
				}
			case *ast.SendStmt:
				z.note(p, cleanupSignals)
				if root, _ := selectorPath(z.pkg.Info, n.Value); root == z.recv {
					z.note(p, cleanupFrees) // a free list
				}
			case *ast.ReturnStmt:
				if len(n.Results) > 0 && !fails(z.pkg.Info, []ast.Stmt{n}) && !z.pkg.Info.Types[n.Results[0]].IsNil() {
					z.note(p, cleanupSignals)
				}
			}
			return true
		})
	}
}

func (z *zeroSearch) gradeCall(call *ast.CallExpr) cleanup {
	switch name := calleeName(call); {
	case z.pkg.Info.Types[call.Fun].IsType(), call == z.lowered.node, name == "New":
		return cleanupNone
	case wakingName.MatchString(name):
		return cleanupSignals
	case freeingName.MatchString(name):
		return cleanupFrees
	}
	return cleanupActs
}
