package instrument

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// Under -sanitize, this file finds the free lists of counted types, which need no convention:
//
//	func (b *Buf) Release() {         func (b *Buf) Release() {
//		if b.refs--; b.refs == 0 {        if b.refs--; b.refs == 0 {
//			free <- b                         h.Retired(b, "Release New"); free <- b
//
// It is one only if another function takes from it and returns such an object. A cache also lists what
// nobody refers to, and may still read that. So a type that any map leads to is left to a convention.

func (p *packageRewriter) findFreeLists(counters []*convention.Counter) {
	for at := range p.root.Preorder((*ast.FuncDecl)(nil)) {
		fn, _ := p.function(at)
		if fn == nil || !slices.ContainsFunc(counters, func(c *convention.Counter) bool { return c.IsRelease(fn) }) {
			continue
		}
		if object := fn.Signature().Recv(); object != nil && typekind.IsPointer(object.Type()) && !p.isInMaps(object.Type()) {
			const helpers = 2
			p.findListing(fn, object, helpers)
		}
	}
}

func (p *packageRewriter) isInMaps(t types.Type) bool {
	for _, value := range p.Info.Types {
		if m, ok := value.Type.(*types.Map); ok && strings.Contains(m.Elem().String(), strings.TrimPrefix(t.String(), "*")) {
			return true
		}
	}
	return false
}

// findListing looks for the statements of fn that put the object on a list, and follows it into so many helpers.
func (p *packageRewriter) findListing(fn *types.Func, object *types.Var, helpers int) {
	decl := p.declarationOf(fn)
	if decl == nil || decl.Body == nil || p.recycling.hooks[decl] != "" {
		return
	}
	isObject := func(e ast.Expr) bool {
		name, _ := ast.Unparen(e).(*ast.Ident)
		return p.Info.Uses[name] == object
	}
	body, _ := p.root.FindNode(decl.Body)
	for at := range body.Preorder((*ast.SendStmt)(nil), (*ast.AssignStmt)(nil), (*ast.CallExpr)(nil)) {
		switch n := at.Node().(type) {
		case *ast.SendStmt:
			if isObject(n.Value) {
				p.listing(at, n.Chan, fn, object)
			}
		case *ast.AssignStmt:
			for i, value := range n.Rhs {
				if call, ok := value.(*ast.CallExpr); isObject(value) || ok && p.isBuiltin(call, "append") && slices.ContainsFunc(call.Args, isObject) {
					p.listing(at, n.Lhs[i], fn, object)
				}
			}
		case *ast.CallExpr:
			helper := typeutil.StaticCallee(p.Info, n)
			if helper == nil || helper.Pkg() != p.Types || helpers == 0 {
				continue
			}
			signature := helper.Origin().Signature()
			if method, ok := n.Fun.(*ast.SelectorExpr); ok && isObject(method.X) && signature.Recv() != nil {
				p.findListing(helper, signature.Recv(), helpers-1)
			} else if i := slices.IndexFunc(n.Args, isObject); i >= 0 && !signature.Variadic() {
				p.findListing(helper, signature.Params().At(i), helpers-1)
			}
		}
	}
}

// listing notes that the statement at puts the object on the list, if that is a free list.
func (p *packageRewriter) listing(at inspector.Cursor, list ast.Expr, fn *types.Func, object *types.Var) {
	if element, ok := list.(*ast.IndexExpr); ok { // of a size class, or a stack
		list = element.X
	}
	if field, ok := list.(*ast.SelectorExpr); ok {
		list = field.Sel
	}
	name, _ := list.(*ast.Ident)
	variable, ok := p.Info.Uses[name].(*types.Var)
	if at.ParentEdgeKind() == edge.CommClause_Comm {
		at = at.Parent().Parent().Parent()
	}
	kind := at.ParentEdgeKind()
	isPlain := kind == edge.BlockStmt_List || kind == edge.CaseClause_Body || kind == edge.CommClause_Body
	if !ok || !isPlain || !isShared(variable, object.Type()) {
		return
	}
	keepers := p.keepersOf(fn, map[types.Object]bool{variable.Origin(): true})
	handsOut := func(keeper *types.Func) bool {
		results := keeper.Signature().Results()
		return results.Len() > 0 && typeName(results.At(0).Type()) == typeName(object.Type())
	}
	if slices.ContainsFunc(keepers, handsOut) {
		p.recycling.statements[at.Node()] = p.keep(fn, object, keepers, nil)
	}
}

// typeName leaves out type arguments, which each method names for itself.
func typeName(t types.Type) string {
	name, _, _ := strings.Cut(t.String(), "[")
	return name
}

func (r *rewriter) retirement(statement ast.Node) {
	if arguments := r.recycling.statements[statement]; arguments != "" {
		r.before(statement, alias+".Retired("+arguments+"); ")
	}
}
