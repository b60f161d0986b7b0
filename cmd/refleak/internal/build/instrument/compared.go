package instrument

import (
	"go/ast"
	"go/types"
	"maps"
	"regexp"

	"golang.org/x/tools/go/types/typeutil"
)

var comparerName = regexp.MustCompile(`(?i)equal|^diff$|^elementsmatch|^(not)?(contains|subset)|typeof|istype|implements|sizeof`)

// findCompared returns the expressions that are only compared, at once or by way
// of a local variable. Nobody has to release the value that a test expects.
func findCompared(info *types.Info, file *ast.File) map[ast.Expr]bool {
	compared := map[ast.Expr]bool{}
	printed := map[ast.Expr]bool{}
	// initial has the value of each variable that is only compared and printed, and expected those that are compared.
	expected := map[types.Object]bool{}
	initial := map[types.Object]ast.Expr{}
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for i, target := range n.Lhs {
				if name, ok := target.(*ast.Ident); ok && info.Defs[name] != nil && len(n.Lhs) == len(n.Rhs) {
					initial[info.Defs[name]] = ast.Unparen(n.Rhs[i])
				}
			}
		case *ast.BinaryExpr:
			compared[ast.Unparen(n.X)], compared[ast.Unparen(n.Y)] = true, true
		case *ast.CallExpr:
			if callee := typeutil.Callee(info, n); callee != nil && comparerName.MatchString(callee.Name()) {
				for i, arg := range n.Args {
					compared[ast.Unparen(arg)] = takesAnything(callee, i)
				}
			} else if fn, ok := callee.(*types.Func); ok && fn.Pkg() != nil && onlyLooks(fn) {
				for _, arg := range n.Args {
					printed[ast.Unparen(arg)] = true
				}
			}
		case *ast.Ident:
			if compared[n] {
				expected[info.Uses[n]] = true
			} else if !printed[n] {
				delete(initial, info.Uses[n])
			}
		}
	}
	for v, value := range initial {
		compared[value] = compared[value] || expected[v]
	}
	for e, is := range maps.Clone(compared) {
		if is {
			addParts(compared, e)
		}
	}
	return compared
}

// addParts adds the literals within a literal, as in []*Buffer{{refs: 1}}.
func addParts(compared map[ast.Expr]bool, e ast.Expr) {
	compared[e] = true
	switch e := e.(type) {
	case *ast.UnaryExpr:
		addParts(compared, e.X)
	case *ast.KeyValueExpr:
		addParts(compared, e.Value)
	case *ast.CompositeLit:
		for _, element := range e.Elts {
			addParts(compared, element)
		}
	}
}

// takesAnything tells a general function, which knows nothing of counts, from a counted type's own Equal.
func takesAnything(callee types.Object, argument int) bool {
	signature, ok := callee.Type().(*types.Signature)
	if !ok || signature.Params().Len() == 0 {
		return true
	}
	t, ok := signature.Params().At(min(argument, signature.Params().Len()-1)).Type().Underlying().(*types.Interface)
	return ok && t.NumMethods() == 0
}
