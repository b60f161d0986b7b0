package blame

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/syntax"
)

// releases reports whether n applies something with such a name to the reference.
func (fl *flow) releases(n ast.Node, isRelease func(name string) bool) bool {
	for n := range ast.Preorder(n) {
		switch n := n.(type) {
		case *ast.SelectorExpr:
			if isRelease(n.Sel.Name) && fl.carries(n.X) {
				return true
			}
		case *ast.CallExpr:
			if isRelease(syntax.CalleeName(n)) && slices.ContainsFunc(n.Args, fl.carries) {
				return true
			}
		}
	}
	return false
}

// following returns the statements after the step in its own block.
func (fl *flow) following() []ast.Stmt {
	var after []ast.Stmt
	ast.Inspect(bodyOf(fl.function), func(n ast.Node) bool {
		if n == nil || n.Pos() >= fl.end || n.End() < fl.end {
			return false
		}
		list := syntax.Statements(n)
		if i := slices.IndexFunc(list, func(s ast.Stmt) bool { return s.End() >= fl.end }); i >= 0 {
			after = list[i+1:]
		}
		return true
	})
	return after
}

// settles reports whether the function plainly releases the reference: in the
// step's own block, with no way out before that but the step's own failure.
func (fl *flow) settles() bool {
	after := fl.afterErrorCheck()
	for i, s := range after {
		switch s.(type) {
		case *ast.DeferStmt, *ast.ExprStmt:
			if fl.releases(s, naming.Lowers) {
				return !fl.drops(after[:i])
			}
		}
	}
	return false
}

// expectsFailure reports whether the function keeps only the error of the call, as in "_, err := f()".
func (fl *flow) expectsFailure() bool {
	for n := range ast.Preorder(bodyOf(fl.function)) {
		if s, ok := n.(*ast.AssignStmt); ok && len(s.Lhs) > fl.result+1 && s.Rhs[0] == fl.value {
			return types.ExprString(s.Lhs[fl.result]) == "_"
		}
	}
	return false
}

// mayDrop reports whether the function, which returns the reference, has a way out that loses it.
func (fl *flow) mayDrop() bool { return fl.drops(fl.afterErrorCheck()) }

// afterErrorCheck is following, without a leading "if err != nil" or "if !ok" that belongs to the step.
func (fl *flow) afterErrorCheck() []ast.Stmt {
	after := fl.following()
	if len(after) > 0 && fl.value != nil {
		if check, ok := after[0].(*ast.IfStmt); ok && check.Init == nil {
			return after[1:]
		}
	}
	return after
}

// drops reports whether one of the statements leaves without the reference and before any release of it.
func (fl *flow) drops(list []ast.Stmt) bool {
	for _, s := range list {
		switch s := s.(type) {
		case *ast.ReturnStmt:
			return len(s.Results) > 0 && !slices.ContainsFunc(s.Results, fl.carries)
		case *ast.DeferStmt, *ast.ExprStmt:
			if fl.releases(s, naming.Destructor) {
				return false
			}
		default:
			if fl.dropsWithin(s) {
				return true
			}
		}
	}
	return false
}

func (fl *flow) dropsWithin(s ast.Stmt) (dropped bool) {
	ast.Inspect(s, func(n ast.Node) bool {
		list := syntax.Statements(n)
		dropped = dropped || fl.drops(list)
		_, isClosure := n.(*ast.FuncLit)
		return !isClosure && list == nil
	})
	return dropped
}
