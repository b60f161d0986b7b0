package instrument

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// Under -sanitize, this file rewrites a function that a convention says recycles its argument, and
// the keepers of its free list: the other functions that mention a variable or a field that it does.
//
//	func (a *Arena) Free(b []byte) {        func (a *Arena) Free(b []byte) { h.Recycled(b, "Free Alloc");
//	func (a *Arena) Alloc() []byte {        func (a *Arena) Alloc() (r []byte) { defer h.HandedOut(&r);

type recycling struct {
	// hooks has the arguments of each recycling function's hook.
	hooks map[*ast.FuncDecl]string
	// keepers says of each whether a recycling function calls it.
	keepers map[*ast.FuncDecl]bool
}

func (p *packageRewriter) findRecycling(set *convention.Set) {
	p.recycling = recycling{map[*ast.FuncDecl]string{}, map[*ast.FuncDecl]bool{}}
	functions := slices.Collect(p.root.Preorder((*ast.FuncDecl)(nil)))
	for _, at := range functions {
		fn, decl := p.function(at)
		object := set.Func(fn).Recycled(fn)
		if object == nil || decl.Body == nil {
			continue
		}
		mentioned := map[types.Object]bool{fn: true}
		p.addMentions(mentioned, decl, object.Type())
		names := []string{fn.Name()}
		for _, other := range functions {
			if keeper, keeperDecl := p.function(other); keeper != fn && p.readsAny(other, mentioned) {
				names = append(names, keeper.Name())
				p.recycling.keepers[keeperDecl] = p.recycling.keepers[keeperDecl] || mentioned[keeper]
			}
		}
		if len(names) == 1 || object.Name() == "" || object.Name() == "_" {
			p.facts.Gaps = append(p.facts.Gaps, convention.Gap{Type: fn.Name(), Why: `is said to recycle, but no function of its package takes back what it keeps; removing "recycles" accepts that`})
			continue
		}
		p.recycling.hooks[decl] = object.Name() + ", " + strconv.Quote(strings.Join(names, " "))
	}
}

// addMentions adds the package's functions that decl calls, and the variables and fields that any of them mention. Locks and the object's own fields are no free list.
func (p *packageRewriter) addMentions(mentioned map[types.Object]bool, decl *ast.FuncDecl, object types.Type) {
	own, _ := typekind.Deref(object).Underlying().(*types.Struct)
	for n := range ast.Preorder(decl) {
		name, _ := n.(*ast.Ident)
		switch used := p.Info.Uses[name].(type) {
		case *types.Var:
			isOwn := own != nil && slices.Contains(slices.Collect(own.Fields()), used)
			if (used.IsField() || used.Kind() == types.PackageVar) && !isOwn && !strings.HasSuffix(used.Type().String(), "Mutex") {
				mentioned[used.Origin()] = true
			}
		case *types.Func:
			if used = used.Origin(); used.Pkg() == p.Types && !mentioned[used] && p.declarationOf(used) != nil {
				mentioned[used] = true
				p.addMentions(mentioned, p.declarationOf(used), object)
			}
		}
	}
}

// readsAny reports whether the function uses one of the variables, other than to set it.
func (p *packageRewriter) readsAny(function inspector.Cursor, variables map[types.Object]bool) bool {
	for at := range function.Preorder((*ast.Ident)(nil)) {
		v, ok := p.Info.Uses[at.Node().(*ast.Ident)].(*types.Var)
		if at.ParentEdgeKind() == edge.SelectorExpr_Sel {
			at = at.Parent()
		}
		if kind := at.ParentEdgeKind(); ok && variables[v.Origin()] && kind != edge.AssignStmt_Lhs && kind != edge.KeyValueExpr_Key {
			return true
		}
	}
	return false
}

func (r *rewriter) recycler(decl *ast.FuncDecl) {
	helps, keeps := r.recycling.keepers[decl]
	switch arguments := r.recycling.hooks[decl]; {
	case arguments != "":
		r.prepend(decl.Body, alias+".Recycled("+arguments+")")
	case !keeps || helps:
	case decl.Type.Results != nil:
		r.handOut(decl, r.nameResults(decl.Type.Results))
	default: // it may store what it takes in its receiver, or in an argument
		for _, group := range slices.Concat(cmp.Or(decl.Recv, new(ast.FieldList)).List, decl.Type.Params.List) {
			for _, name := range group.Names {
				if name.Name != "_" {
					r.handOut(decl, []string{name.Name})
				}
			}
		}
	}
}

func (r *rewriter) handOut(decl *ast.FuncDecl, variables []string) {
	for _, name := range variables {
		r.prepend(decl.Body, "defer "+alias+".HandedOut(&"+name+")")
	}
}

// nameResults gives each a name, unless it has one, and returns them.
func (r *rewriter) nameResults(results *ast.FieldList) (names []string) {
	next := func() string {
		names = append(names, fmt.Sprint(alias, "Result", len(names)))
		return names[len(names)-1]
	}
	if !results.Opening.IsValid() {
		r.wrap(results.List[0], "(", ")")
	}
	for _, group := range results.List {
		if group.Names == nil {
			r.before(group, next()+" ")
		}
		for _, name := range group.Names {
			if name.Name == "_" {
				r.replace(name.Pos(), name.End(), next())
			} else {
				names = append(names, name.Name)
			}
		}
	}
	return names
}
