package blame

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/convention/naming"
)

// onward returns the route by which the function passes the reference to its caller.
func (fl *flow) onward(callee string, from route) route {
	if fl.value != nil && fl.isStored() {
		return route{kind: kept} // whatever it returns is only a loan
	}
	if i := position(signatureOf(fl.function).Results, func(name *ast.Ident) bool { return fl.carries(name) }); i >= 0 {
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
	if i := fl.outParameter(from); i >= 0 {
		return route{viaArgument, i, from.first}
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

// outParameter returns the index of the parameter that the reference is left in
// for the caller, or -1: a slice, or a pointer to something that has no count.
func (fl *flow) outParameter(from route) int {
	targets := slices.DeleteFunc(slices.Clone(fl.filled), func(e ast.Expr) bool { return operand(e) == nil })
	if from.kind == viaArgument {
		targets = append(targets, fl.subject)
	}
	for _, target := range targets {
		if root := rootOf(target); root != nil && fl.carries(root) {
			if i := position(signatureOf(fl.function).Params, func(name *ast.Ident) bool { return fl.info.Defs[name] == fl.info.Uses[root] }); i >= 0 {
				return i
			}
		}
	}
	return -1
}

// isHiddenResult reports whether the function is a constructor that returns its
// new object in a way that cannot be followed, such as through package reflect.
func (fl *flow) isHiddenResult() bool {
	decl, ok := fl.function.(*ast.FuncDecl)
	return ok && decl.Type.Results != nil && strings.HasPrefix(strings.ToLower(decl.Name.Name), "new") &&
		!fl.isStored() && !fl.inParent() && !fl.releases(decl.Body, naming.Destructor)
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
	if decl.Recv != nil && position(decl.Recv, fl.leadsToHolder) >= 0 {
		return route{kind: viaReceiver, first: from.first}
	}
	if i := position(decl.Type.Params, fl.leadsToHolder); i >= 0 && (from.first || from.kind == viaCounter || decl.Recv == nil) {
		return route{viaArgument, i, from.first}
	}
	return route{kind: kept}
}

// position returns the index of the first name in list that matches, or -1.
func position(list *ast.FieldList, matches func(*ast.Ident) bool) int {
	if list == nil {
		return -1
	}
	i := 0
	for _, field := range list.List {
		for _, name := range field.Names {
			if matches(name) {
				return i
			}
			i++
		}
	}
	return -1
}

func (fl *flow) leadsToHolder(name *ast.Ident) bool {
	variable := fl.info.Defs[name]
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
