package instrument

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/refleak/refleak/internal/convention"
)

// This file deals with release methods that look at the count before they
// lower it, and so may free the object with the count still at one:
//
//	func (b *T) Unref() {     func (b *T) Unref() { _refleakCall := _refleak.Releasing(b, &_refleak0, 0);
//		if b.refs > 1 {           if b.refs > 1 {
//			b.refs--                  _refleak.Plain(&_refleak0, b, &b.refs).Within(_refleakCall).Sub(1)

const callVariable = alias + "Call"

// A release is a method that gives a reference up.
type release struct {
	decl *ast.FuncDecl
	// place is that of the count in the receiver.
	place
	// reached is set from its first change on.
	reached bool
	// announced is the block that starts with a call of probe.Releasing, or nil.
	announced *ast.BlockStmt
}

func (r *rewriter) enterFunction(decl *ast.FuncDecl) {
	r.release = nil
	fn, _ := r.pkg.Info.Defs[decl.Name].(*types.Func)
	c := r.counters.releases[fn]
	if c == nil || decl.Body == nil || len(decl.Recv.List[0].Names) == 0 || decl.Recv.List[0].Names[0].Name == "_" {
		return
	}
	object := pointee(fn.Signature().Recv().Type())
	if object == nil {
		return
	}
	places := slices.DeleteFunc(r.counters.within(object), func(p place) bool { return p.counter != c })
	if named, ok := types.Unalias(object).(*types.Named); ok && len(places) == 0 && r.counters.named[named.Obj()] == c {
		places = []place{{counter: c}}
	}
	if len(places) != 1 {
		return
	}
	r.release = &release{decl: decl, place: places[0]}
	// A layer over another release method may keep the last reference from it.
	for n := range ast.Preorder(decl.Body) {
		if call, ok := n.(*ast.CallExpr); ok && r.isRelease(call, c) && r.onReceiver(call, decl) && r.looksBefore(decl.Body, c, call.Pos()) {
			opening, closing := calls("ReleasingLast", places)
			r.prepend(decl.Body, "defer "+opening+decl.Recv.List[0].Names[0].Name+closing+"()")
			return
		}
	}
}

func (r *rewriter) onReceiver(call *ast.CallExpr, decl *ast.FuncDecl) bool {
	method, ok := call.Fun.(*ast.SelectorExpr)
	return ok && types.ExprString(method.X) == decl.Recv.List[0].Names[0].Name
}

func (r *rewriter) isRelease(call *ast.CallExpr, c *counter) bool {
	callee := typeutil.StaticCallee(r.pkg.Info, call)
	return callee != nil && r.counters.releases[callee.Origin()] == c
}

// withinRelease returns the method that ties a change of c to the call of its release method, if that is needed.
func (r *rewriter) withinRelease(change ast.Node, c *counter) string {
	rel := r.release
	if rel == nil || rel.counter != c || change.Pos() > rel.decl.End() {
		return ""
	}
	if !rel.reached {
		rel.reached = true
		r.noteEnding(rel.decl.Body, c, change)
		if r.looksBefore(rel.decl.Body, c, change.Pos()) {
			r.announce(rel, change)
		}
	}
	if rel.announced != nil && change.End() <= rel.announced.End() {
		return ".Within(" + callVariable + ")"
	}
	return ""
}

// announce starts the method with a call of probe.Releasing. One that walks a
// chain with its receiver releases an object in each round of the loop.
func (r *rewriter) announce(rel *release, change ast.Node) {
	receiver := rel.decl.Recv.List[0].Names[0]
	rel.announced, rel.releasesEarly = rel.decl.Body, true
	for n := range ast.Preorder(rel.decl.Body) {
		if loop, ok := n.(*ast.ForStmt); ok && loop.Body.Pos() < change.Pos() && change.End() < loop.End() && r.assigns(loop, receiver) {
			rel.announced = loop.Body
		}
	}
	opening, closing := calls("Releasing", []place{rel.place})
	r.prepend(rel.announced, callVariable+" := "+opening+receiver.Name+closing)
}

func (r *rewriter) assigns(within ast.Node, variable *ast.Ident) bool {
	isIt := func(e ast.Expr) bool {
		name, ok := e.(*ast.Ident)
		return ok && r.pkg.Info.Uses[name] == r.pkg.Info.Defs[variable]
	}
	for n := range ast.Preorder(within) {
		if s, ok := n.(*ast.AssignStmt); ok && slices.ContainsFunc(s.Lhs, isIt) {
			return true
		}
	}
	return false
}

// looksBefore reports whether body reads c before pos, other than to assert something.
func (r *rewriter) looksBefore(body *ast.BlockStmt, c *counter, pos token.Pos) (looks bool) {
	ast.Inspect(body, func(n ast.Node) bool {
		switch n := n.(type) {
		case nil, *ast.ExprStmt, *ast.DeferStmt:
			return false
		case *ast.CallExpr:
			callee := typeutil.StaticCallee(r.pkg.Info, n)
			looks = looks || n.End() <= pos && callee != nil && r.readers[callee.Origin()] == c
		case ast.Expr:
			looks = looks || n.End() <= pos && r.counters.at(r.pkg.Info, n) == c
		}
		return !looks && n.Pos() < pos
	})
	return looks
}

func findReaders(pkg convention.Package, cs *counters) map[*types.Func]*counter {
	readers := map[*types.Func]*counter{}
	for _, file := range pkg.Files {
		for _, decl := range file.Decls {
			decl, ok := decl.(*ast.FuncDecl)
			if !ok || decl.Recv == nil || decl.Body == nil || len(cs.all) == 0 {
				continue
			}
			fn, _ := pkg.Info.Defs[decl.Name].(*types.Func)
			for n := range ast.Preorder(decl.Body) {
				if e, ok := n.(ast.Expr); ok && readers[fn] == nil {
					readers[fn] = cs.at(pkg.Info, e)
				}
			}
		}
	}
	return readers
}
