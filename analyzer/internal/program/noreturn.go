package program

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/types/typeutil"
)

// NoReturn returns the functions of the package that end in a panic, or in a call that
// never returns, and have no way around it. It reads syntax only, and little of that,
// since it runs on every package. known answers for other packages' functions.
func NoReturn(pass *analysis.Pass, known func(*types.Func) bool) map[*types.Func]bool {
	type ending struct {
		body *ast.BlockStmt
		call *ast.CallExpr
	}
	endings := map[*types.Func]ending{}
	for _, file := range pass.Files {
		for _, decl := range file.Decls {
			decl, ok := decl.(*ast.FuncDecl)
			if !ok || decl.Body == nil || len(decl.Body.List) == 0 || decl.Type.Results != nil {
				continue
			}
			if last, ok := decl.Body.List[len(decl.Body.List)-1].(*ast.ExprStmt); ok {
				if call, ok := last.X.(*ast.CallExpr); ok {
					endings[pass.TypesInfo.Defs[decl.Name].(*types.Func)] = ending{decl.Body, call}
				}
			}
		}
	}

	found := map[*types.Func]bool{}
	var stops func(*types.Func) bool
	stops = func(fn *types.Func) bool {
		end, ok := endings[fn]
		if !ok {
			return found[fn] || known(fn)
		}
		delete(endings, fn)
		var ends bool
		switch callee := typeutil.Callee(pass.TypesInfo, end.call).(type) {
		case *types.Builtin:
			ends = callee.Name() == "panic"
		case *types.Func:
			ends = stops(callee)
		}
		if ends && !mayLeaveEarly(end.body) {
			found[fn] = true
		}
		return found[fn]
	}
	for fn := range endings {
		stops(fn)
	}
	return found
}

func mayLeaveEarly(body *ast.BlockStmt) bool {
	for node := range ast.Preorder(body) {
		switch node.(type) {
		case *ast.ReturnStmt, *ast.DeferStmt: // a deferred call may recover
			return true
		}
	}
	return false
}
