package instrument

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
)

var startingName = regexp.MustCompile(`(?i)^(init|start|store|reset|set$|ref$|inc|retain|acquire)`)

// initOfPart follows x.refs.init() with the news that the count is x's. The
// method knows only the part, which neither names the type nor leads to its children.
func (r *rewriter) initOfPart(s *ast.ExprStmt, parent ast.Node) {
	call, ok := s.X.(*ast.CallExpr)
	if !ok || !inList(s, parent) {
		return
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	selection := r.pkg.Info.Selections[method]
	if !ok || selection == nil || selection.Kind() != types.MethodVal || !startingName.MatchString(method.Sel.Name) ||
		selection.Obj().Pkg() == nil || isAtomic(selection.Obj().Pkg()) {
		return
	}
	whole, path := method.X, selection.Index()[:len(selection.Index())-1]
	if part, ok := whole.(*ast.SelectorExpr); ok && r.pkg.Info.Selections[part] != nil {
		whole, path = part.X, slices.Concat(r.pkg.Info.Selections[part].Index(), path)
	}
	if len(path) == 0 || pointee(r.typeOf(whole)) == nil || !r.repeatable(whole) {
		return
	}
	places := slices.DeleteFunc(r.counters.within(pointee(r.typeOf(whole))), func(p place) bool {
		return len(p.path) < len(path) || !slices.Equal(p.path[:len(path)], path)
	})
	if opening, closing := calls("Claim", places); len(places) > 0 {
		r.after(s, "; "+opening+r.text(whole)+closing)
	}
}
