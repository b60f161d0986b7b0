package blame

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// A flow follows one reference through the function in which it came into being.
type flow struct {
	*file
	step
	counted func(*types.Named) bool
	holders map[holder]bool
}

// A holder is a variable, or a field of one, through which the reference can be reached.
type holder struct {
	variable types.Object
	fields   string
}

func newFlow(f *file, s step, from route, counted func(*types.Named) bool) *flow {
	fl := &flow{f, s, counted, map[holder]bool{}}
	if from.kind == viaCounter {
		// The subject is the count, or lies between it and the object.
		for e := s.subject; e != nil; e = operand(e) {
			fl.add(e)
		}
	} else {
		fl.hold(fl.whole(s.subject))
	}
	for size := -1; size != len(fl.holders); {
		size = len(fl.holders)
		ast.Inspect(bodyOf(s.function), fl.spread)
	}
	return fl
}

// whole returns the object that e is a part of, if e is no object of its own, as refs in x.refs.init() is not.
func (fl *flow) whole(e ast.Expr) ast.Expr {
	if inner := viewed(e); inner != nil {
		return fl.whole(inner)
	}
	part, ok := e.(*ast.SelectorExpr)
	if t := fl.info.TypeOf(e); ok && t != nil && fl.isCounted(part.X) {
		switch t := t.Underlying().(type) {
		case *types.Struct:
			return fl.whole(part.X)
		case *types.Basic:
			if t.Kind() != types.Invalid {
				return fl.whole(part.X)
			}
		}
	}
	return e
}

func (fl *flow) holderOf(e ast.Expr) (h holder) {
	for ; e != nil; e = operand(e) {
		switch e := e.(type) {
		case *ast.SelectorExpr:
			h.fields = "." + e.Sel.Name + h.fields
		case *ast.Ident:
			h.variable = fl.info.ObjectOf(e)
		}
	}
	return h
}

func (fl *flow) add(e ast.Expr) {
	if h := fl.holderOf(e); h.variable != nil {
		fl.holders[h] = true
	}
}

// hold notes that e has the reference, and so has whatever e is a part of. A
// counted parent is an exception. Were it leaked too, this reference would
// have been folded under it, so the fault is between here and its last release.
func (fl *flow) hold(e ast.Expr) {
	for ; e != nil; e = operand(e) {
		fl.add(e)
		if field, ok := e.(*ast.SelectorExpr); ok && fl.isCounted(field.X) {
			return
		}
	}
}

func (fl *flow) isCounted(e ast.Expr) bool {
	t := fl.info.TypeOf(e)
	if p, ok := t.(*types.Pointer); ok {
		t = p.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	return ok && fl.counted(named)
}

func (fl *flow) spread(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.AssignStmt:
		fl.assign(n.Lhs, n.Rhs)
	case *ast.ValueSpec:
		names := make([]ast.Expr, len(n.Names))
		for i, name := range n.Names {
			names[i] = name
		}
		fl.assign(names, n.Values)
	case *ast.RangeStmt:
		if fl.value == nil && n.Value != nil && fl.carries(n.Value) {
			fl.hold(n.X)
		}
	}
	return true
}

func (fl *flow) assign(targets, values []ast.Expr) {
	for i, value := range values {
		switch {
		case value == fl.value && len(values) == 1:
			fl.hold(targets[min(fl.result, len(targets)-1)])
		case i < len(targets) && fl.carries(value):
			fl.hold(targets[i])
		}
	}
}

// carries reports whether the value of e has the reference.
func (fl *flow) carries(e ast.Expr) bool {
	if e == fl.value || fl.holders[fl.holderOf(e)] {
		return true
	}
	switch e := e.(type) {
	case *ast.KeyValueExpr:
		return fl.carries(e.Value)
	case *ast.CompositeLit:
		return slices.ContainsFunc(e.Elts, fl.carries) && (!fl.isCounted(e) || fl.embedsHolder(e))
	case *ast.CallExpr:
		if calleeName(e) == "append" || fl.info.Types[e.Fun].IsType() {
			return slices.ContainsFunc(e.Args, fl.carries)
		}
	}
	inner := viewed(e)
	return inner != nil && fl.carries(inner)
}

// embedsHolder reports whether the literal takes its count from the field that has the reference.
func (fl *flow) embedsHolder(literal *ast.CompositeLit) bool {
	s, ok := fl.info.TypeOf(literal).Underlying().(*types.Struct)
	if !ok {
		return false
	}
	for i, element := range literal.Elts {
		for j := range s.NumFields() {
			pair, keyed := element.(*ast.KeyValueExpr)
			matches := !keyed && i == j || keyed && types.ExprString(pair.Key) == s.Field(j).Name()
			if matches && s.Field(j).Embedded() && fl.carries(element) {
				return true
			}
		}
	}
	return false
}

// onward returns the route by which the function passes the reference to its caller.
func (fl *flow) onward(callee string, from route) route {
	if fl.value != nil && fl.isStored() {
		return route{kind: kept} // whatever it returns is only a loan
	}
	if i := fl.namedResult(); i >= 0 {
		return route{viaResult, i, from.first}
	}
	for _, r := range fl.returns() {
		if i := slices.IndexFunc(r.Results, fl.carries); i >= 0 {
			if len(r.Results) == 1 && r.Results[0] == fl.value {
				i = fl.result
			}
			return route{viaResult, i, from.first}
		}
	}
	if from.kind == viaResult {
		return route{kind: kept}
	}
	onward := fl.toCallersObject(callee, from)
	if onward.kind == kept && from.kind == viaCounter && from.first && fl.isHiddenResult() {
		return route{viaResult, 0, true}
	}
	return onward
}

// isHiddenResult reports whether the function is a constructor that returns its
// new object in a way that cannot be followed, such as through package reflect.
func (fl *flow) isHiddenResult() bool {
	decl, ok := fl.function.(*ast.FuncDecl)
	return ok && decl.Type.Results != nil && strings.HasPrefix(strings.ToLower(decl.Name.Name), "new") &&
		!fl.isStored() && !fl.inParent() && !fl.releases(decl.Body, mayRelease)
}

// isStored reports whether the reference is put in a field of the receiver, or in a global.
func (fl *flow) isStored() bool {
	for h := range fl.holders {
		if v, ok := h.variable.(*types.Var); ok && (v.Kind() == types.RecvVar && h.fields != "" || v.Kind() == types.PackageVar) {
			return true
		}
	}
	return false
}

// inParent reports whether the reference belongs to a counted object that has it in a field.
func (fl *flow) inParent() bool {
	for n := range ast.Preorder(bodyOf(fl.function)) {
		switch n := n.(type) {
		case *ast.CompositeLit:
			if fl.isCounted(n) && slices.ContainsFunc(n.Elts, fl.carries) {
				return true
			}
		case *ast.SelectorExpr:
			if fl.isCounted(n.X) && fl.carries(n) && !fl.carries(n.X) {
				return true
			}
		}
	}
	return false
}

func (fl *flow) namedResult() int {
	if results := signatureOf(fl.function).Results; results != nil {
		i := 0
		for _, field := range results.List {
			for _, name := range field.Names {
				if fl.carries(name) {
					return i
				}
				i++
			}
		}
	}
	return -1
}

// returns lists the function's own return statements from the step on.
func (fl *flow) returns() []*ast.ReturnStmt {
	var found []*ast.ReturnStmt
	ast.Inspect(bodyOf(fl.function), func(n ast.Node) bool {
		if r, ok := n.(*ast.ReturnStmt); ok && r.End() >= fl.end {
			found = append(found, r)
		}
		_, isClosure := n.(*ast.FuncLit)
		return !isClosure
	})
	return found
}

// toCallersObject returns the route if the function takes a reference for its
// caller, on its receiver or an argument: it starts the object, changes the
// count itself, or is a thin layer over a method that does.
func (fl *flow) toCallersObject(callee string, from route) route {
	decl, ok := fl.function.(*ast.FuncDecl)
	if !ok || fl.subject == nil {
		return route{kind: kept}
	}
	thin := strings.HasPrefix(strings.ToLower(decl.Name.Name), strings.ToLower(callee)) || len(decl.Body.List) == 1 && !fl.inParent()
	// A function that keeps a reference for work of its own does more than count.
	if !from.first && (!thin || startsWork(decl.Body)) {
		return route{kind: kept}
	}
	if decl.Recv != nil && fl.position(decl.Recv) >= 0 {
		return route{kind: viaReceiver, first: from.first}
	}
	if i := fl.position(decl.Type.Params); i >= 0 && (from.first || from.kind == viaCounter || decl.Recv == nil) {
		return route{viaArgument, i, from.first}
	}
	return route{kind: kept}
}

// position returns the index of the parameter through which the reference is reached, or -1.
func (fl *flow) position(list *ast.FieldList) int {
	i := 0
	for _, field := range list.List {
		for _, name := range field.Names {
			if fl.isRootOfHolder(fl.info.Defs[name]) {
				return i
			}
			i++
		}
	}
	return -1
}

func (fl *flow) isRootOfHolder(variable types.Object) bool {
	if root := rootOf(fl.subject); root != nil && fl.info.ObjectOf(root) == variable {
		return true
	}
	for h := range fl.holders {
		if h.variable == variable {
			return true
		}
	}
	return false
}

func startsWork(body *ast.BlockStmt) bool {
	for n := range ast.Preorder(body) {
		switch n.(type) {
		case *ast.GoStmt, *ast.SendStmt:
			return true
		}
	}
	return false
}
