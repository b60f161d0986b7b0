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
	// statements has the same for those that put a counted object on a free list.
	statements map[ast.Node]string
	// keepers says of each whether a recycling function calls it.
	keepers map[*ast.FuncDecl]bool
}

func (p *packageRewriter) findRecycling(set *convention.Set, counters []*convention.Counter) {
	p.recycling = recycling{map[*ast.FuncDecl]string{}, map[ast.Node]string{}, map[*ast.FuncDecl]bool{}}
	for at := range p.root.Preorder((*ast.FuncDecl)(nil)) {
		fn, decl := p.function(at)
		object := set.Func(fn).Recycled(fn)
		if object == nil || decl.Body == nil {
			continue
		}
		mentioned := map[types.Object]bool{fn: true}
		p.addMentions(mentioned, decl, object.Type())
		keepers := p.keepersOf(fn, mentioned)
		if len(keepers) == 0 || object.Name() == "" || object.Name() == "_" {
			p.facts.Gaps = append(p.facts.Gaps, convention.Gap{
				Type: fn.Name(), Why: `is said to recycle, but no function of its package takes back what it keeps; removing "recycles" accepts that`,
			})
			continue
		}
		p.recycling.hooks[decl] = p.keep(fn, object, keepers, mentioned)
	}
	p.findFreeLists(counters)
}

// keepersOf returns the functions other than fn that read one of the variables.
func (p *packageRewriter) keepersOf(fn *types.Func, variables map[types.Object]bool) (keepers []*types.Func) {
	for at := range p.root.Preorder((*ast.FuncDecl)(nil)) {
		if other, _ := p.function(at); other != nil && other != fn.Origin() && p.readsAny(at, variables) {
			keepers = append(keepers, other)
		}
	}
	return keepers
}

// keep notes the keepers, some of which fn may call, and returns the arguments of the hook that tells of the object.
func (p *packageRewriter) keep(fn *types.Func, object *types.Var, keepers []*types.Func, called map[types.Object]bool) string {
	names := []string{fn.Name()}
	for _, keeper := range keepers {
		decl := p.declarationOf(keeper)
		names, p.recycling.keepers[decl] = append(names, keeper.Name()), p.recycling.keepers[decl] || called[keeper]
	}
	return object.Name() + ", " + strconv.Quote(strings.Join(names, " "))
}

// isShared reports whether v could be a free list for objects of the type: it is no local, no lock, and none of their own fields.
func isShared(v *types.Var, object types.Type) bool {
	own, _ := typekind.Deref(object).Underlying().(*types.Struct)
	isOwn := own != nil && slices.Contains(slices.Collect(own.Fields()), v)
	return (v.IsField() || v.Kind() == types.PackageVar) && !isOwn && !strings.HasSuffix(v.Type().String(), "Mutex")
}

// addMentions adds the package's functions that decl calls, and the variables and fields that any of them mention.
func (p *packageRewriter) addMentions(mentioned map[types.Object]bool, decl *ast.FuncDecl, object types.Type) {
	for n := range ast.Preorder(decl) {
		name, _ := n.(*ast.Ident)
		switch used := p.Info.Uses[name].(type) {
		case *types.Var:
			if isShared(used, object) {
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
