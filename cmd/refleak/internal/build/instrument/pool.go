package instrument

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/convention/typekind"
)

// This file rewrites every way to a sync.Pool's Get, since one that went unseen would make the next Put look like a second:
//
//	pool.Put(b)              h.Put(&pool, b)
//	take := pool.Get         take := h.Getter(&pool).Get
//	anInterface.Get()        h.Getter(anInterface).Get()
//	(*sync.Pool).Get         h.GetWith((*sync.Pool).Get)

// mayUsePoolOrHandle reports whether the file has the shape of a pool's Get or Put, or of a cgo.Handle's Delete. It need not import their packages.
func mayUsePoolOrHandle(file *ast.File) (may bool) {
	ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
		if method, ok := n.(*ast.SelectorExpr); ok {
			call, _ := stack[len(stack)-1].(*ast.CallExpr)
			isCalled := call != nil && call.Fun == n
			switch method.Sel.Name {
			case "Get", "Delete":
				may = may || !isCalled || len(call.Args) == 0
			case "Put":
				may = may || !isCalled || len(call.Args) == 1
			}
		}
		return !may
	})
	return may
}

var poolWrappers = map[string]string{"Get": "Getter", "Put": "Putter"}

func (r *rewriter) pool(at inspector.Cursor) {
	call, _ := at.Node().(*ast.CallExpr)
	method, _ := at.Node().(*ast.SelectorExpr)
	if call != nil {
		method, _ = call.Fun.(*ast.SelectorExpr)
	}
	s := r.Info.Selections[method]
	if s == nil || s.Kind() == types.FieldVal || poolWrappers[method.Sel.Name] == "" {
		return
	}
	name, inScope := method.Sel.Name, r.Conventions != nil
	if name == "Put" && !inScope {
		return
	}
	isPool := s.Obj().(*types.Func).FullName() == "(*sync.Pool)."+name
	r.facts.UsesPools = r.facts.UsesPools || isPool && inScope
	receiver := ampersand(s.Recv())
	if !r.Info.Types[method.X].Addressable() { // it embeds a pointer to the pool
		receiver = ""
	}
	switch {
	case s.Kind() == types.MethodExpr:
		if isPool && name == "Get" && call == nil {
			r.wrap(method, alias+".GetWith(", ")")
		}
	case call != nil:
		if isPool {
			if name == "Put" && r.isCarrier(at, call.Args[0]) {
				name = "PutCarrier"
			}
			r.before(call, alias+"."+name+"("+receiver)
			r.replace(method.X.End(), call.Lparen+1, ", ")
		}
	case isPool:
		if at.ParentEdgeKind() != edge.CallExpr_Fun {
			r.wrap(method.X, alias+"."+poolWrappers[name]+"("+receiver, ")")
		}
	case isPoolMethod(s):
		if types.IsInterface(s.Recv()) {
			receiver = ""
		}
		r.wrap(method.X, alias+"."+poolWrappers[name]+"("+receiver, ")")
	}
}

// isPoolMethod reports whether s is an interface's Get or Put that a sync.Pool has too.
func isPoolMethod(s *types.Selection) bool {
	sig := s.Type().(*types.Signature)
	values, others := sig.Results(), sig.Params()
	if s.Obj().Name() == "Put" {
		values, others = others, values
	}
	return types.IsInterface(s.Obj().(*types.Func).Signature().Recv().Type()) && !sig.Variadic() &&
		others.Len() == 0 && values.Len() == 1 && types.Identical(values.At(0).Type(), types.Universe.Lookup("any").Type())
}

// isCarrier reports whether what is put only carries a slice that the function's caller has given up:
//
//	func Put(b []byte) { c := spare.Get().(*carrier); c.slice = b; pool.Put(c) }
//
// Any other struct with a slice may just point to its last user's input, as another in the pool does too.
func (r *rewriter) isCarrier(at inspector.Cursor, object ast.Expr) bool {
	fn, _ := r.function(at)
	if fn == nil || !typekind.IsPointer(r.typeOf(object)) {
		return false
	}
	s, ok := typekind.Deref(r.typeOf(object)).Underlying().(*types.Struct)
	if !ok || s.NumFields() != 1 || !typekind.IsSlice(s.Field(0).Type()) || fn.Signature().Results().Len() > 0 || !naming.GivesBack(fn.Name()) {
		return false
	}
	for param := range fn.Signature().Params().Variables() {
		if types.Identical(param.Type(), s.Field(0).Type()) {
			return true
		}
	}
	return false
}
