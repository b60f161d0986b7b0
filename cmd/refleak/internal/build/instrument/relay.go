package instrument

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/refleak/refleak/internal/convention"
)

// relays names the package's functions that take or give up a reference for their caller, to judge by their
// signatures: Retain, Release, and whatever returns a counted value. A program that
// has no source at hand reports the first caller that is none of these.
func (p *packageRewriter) relays() (names []string) {
	for _, file := range p.Files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok {
				if fn, ok := p.Info.Defs[decl.Name].(*types.Func); ok && p.isRelay(fn) {
					names = append(names, convention.SymbolOf(fn))
				}
			}
		}
	}
	return names
}

func (p *packageRewriter) isRelay(fn *types.Func) bool {
	if p.set.Func(fn).Op != convention.NoOp {
		return true
	}
	for result := range fn.Signature().Results().Variables() {
		if p.set.Type(result.Type()) != nil {
			return true
		}
	}
	// The count may have a type of its own, whose methods those of the counted type call.
	recv := fn.Signature().Recv()
	return recv != nil && p.set.Type(recv.Type()) == nil && slices.ContainsFunc(p.counters.All, func(c *convention.Counter) bool {
		return c.Package == p.Types.Path() && c.Owner+"."+fn.Name() == convention.SymbolOf(fn)
	})
}
