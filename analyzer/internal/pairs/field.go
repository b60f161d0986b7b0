package pairs

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/refleak/refleak/analyzer/internal/diagnose"
	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/syntax"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// A struct that has a destructor, and a private field that nothing could release:
//
//	s := &Stmt{sql: C.CString(query)}
//	func (s *Stmt) Close() { C.finalize(s.handle) }

// A filling is a store of a resource into a field.
type filling struct {
	at         *event
	kind       kind
	destructor string
}

// noteFilling is for a store of v into the field f of a holder.
func (w *walker) noteFilling(s *state, holder types.Type, f *types.Var, v value) {
	named, ok := types.Unalias(typekind.Deref(holder)).(*types.Named)
	if st := s.status[v.id]; ok && f != nil && st.isOwed() && len(st.passedTo) == 0 && !f.Exported() && !f.Embedded() && f.Pkg() == w.pass.Pkg {
		for method := range named.Methods() {
			if naming.Closer(method.Name()) {
				w.filled[f.Origin()] = filling{st.acquired, st.acquiredAs, named.Obj().Name() + "." + method.Name()}
			}
		}
	}
}

func (c *checker) reportFields() {
	for _, file := range c.pass.Files {
		if len(c.filled) == 0 {
			return
		}
		ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
			if e, ok := n.(*ast.SelectorExpr); ok {
				if f := c.fieldOf(e); c.filled[f].at != nil && c.mayHandOn(e, stack, c.filled[f].kind) {
					delete(c.filled, f)
				}
			}
			return true
		})
	}
	for _, f := range slices.SortedFunc(maps.Keys(c.filled), func(a, b *types.Var) int { return cmp.Compare(a.Pos(), b.Pos()) }) {
		how := c.filled[f]
		message := fmt.Sprintf("the result of %s goes into field %s, which is never %s, not even by %s", how.at.callee, f.Name(), how.kind.released(), how.destructor)
		c.report(analysis.Diagnostic{Pos: how.at.pos, Category: diagnose.FieldLeak, Message: message}, how.kind, "")
	}
}

// mayHandOn reports whether a mention of a field, inside the nodes of stack, does more than set it, test it, or lend it to C.
func (c *checker) mayHandOn(e ast.Expr, stack []ast.Node, k kind) bool {
	switch outer := stack[len(stack)-1].(type) {
	case *ast.ParenExpr:
		return c.mayHandOn(outer, stack[:len(stack)-1], k)
	case *ast.BinaryExpr:
		return outer.Op != token.EQL && outer.Op != token.NEQ
	case *ast.IndexExpr:
		return false
	case *ast.CallExpr:
		if c.info.Types[outer.Fun].IsType() {
			return c.mayHandOn(outer, stack[:len(stack)-1], k)
		}
		return !naming.Size(syntax.CalleeName(outer)) && !c.lendsToC(outer, slices.Index(outer.Args, e), k)
	case *ast.AssignStmt:
		if slices.Contains(outer.Lhs, e) {
			return outer.Tok != token.ASSIGN
		}
		return c.mayHandOnAs(outer.Lhs[0], stack, k)
	case *ast.ValueSpec:
		return c.mayHandOnAs(outer.Names[0], stack, k)
	}
	return true
}

// mayHandOnAs is mayHandOn for a value that goes into a variable. One of cgo's is an argument of the call that follows.
func (c *checker) mayHandOnAs(target ast.Expr, stack []ast.Node, k kind) bool {
	v := c.variable(target)
	for _, outer := range slices.Backward(stack) {
		if literal, ok := outer.(*ast.FuncLit); ok && v != nil && isCgoName(v.Name()) {
			for n := range ast.Preorder(literal) {
				if call, ok := n.(*ast.CallExpr); ok && c.lendsToC(call, slices.IndexFunc(call.Args, func(e ast.Expr) bool { return c.variable(e) == v }), k) {
					return false
				}
			}
			break
		}
	}
	return true
}

func (c *checker) lendsToC(call *ast.CallExpr, i int, k kind) bool {
	fn, _ := typeutil.Callee(c.info, call).(*types.Func)
	return fn != nil && i >= 0 && convention.CName(fn) != "" && c.pairs.Role(fn).Releases == nil && !mayTakeOver(fn) && c.c.borrows(cParam{function: convention.CName(fn), index: i}, k)
}
