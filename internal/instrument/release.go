package instrument

import (
	"fmt"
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
	// reached is set from its first change on, and announced if it calls probe.Releasing.
	reached, announced bool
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
	if len(places) == 1 {
		r.release = &release{decl: decl, place: places[0]}
	}
}

// withinRelease returns the method that ties a change of c to the call of its release method, if that is needed.
func (r *rewriter) withinRelease(change ast.Node, c *counter) string {
	rel := r.release
	if rel == nil || rel.counter != c || change.Pos() > rel.decl.End() {
		return ""
	}
	if !rel.reached && r.looksBefore(rel.decl.Body, c, change.Pos()) {
		opening, closing := calls("Releasing", []place{rel.place})
		start := rel.decl.Body.Lbrace + 1
		r.replace(start, start, fmt.Sprintf(" %s := %s%s%s;", callVariable, opening, rel.decl.Recv.List[0].Names[0].Name, closing))
		rel.announced = true
	}
	if rel.reached = true; rel.announced {
		return ".Within(" + callVariable + ")"
	}
	return ""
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
