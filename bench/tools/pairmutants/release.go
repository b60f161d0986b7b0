package main

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/refleak/refleak/bench/internal/mutant"
	"github.com/refleak/refleak/internal/convention/syntax"
)

// A release is a statement of one line, outside the tests, that calls a pool's Put, C.free, or a wrapper of either.
type release struct {
	mutant.Statement
	place    place
	function *ast.FuncDecl
	frees    bool
	// allocated has the lines that may have given the freed variable or field its value.
	allocated []place
	testedBy  []mutant.Test
}

// A releaser is a function that releases its operand'th argument, or with -1 its receiver.
type releaser struct {
	operand int
	frees   bool
}

func findReleases(dir string, patterns []string) (releases []*release, module *packages.Module, err error) {
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.LoadSyntax | packages.NeedModule}, patterns...)
	if err != nil {
		return nil, nil, err
	}
	if packages.PrintErrors(loaded) > 0 {
		return nil, nil, errors.New("the packages do not build")
	}
	wrappers := findWrappers(loaded)
	for _, pkg := range loaded {
		// The types are those of the files that cgo has written, which keep the lines of the ones to edit.
		lines := map[place]releaser{}
		for _, file := range pkg.Syntax {
			for n := range ast.Preorder(file) {
				if r, ok := wrappers.releaserOf(pkg, n); ok {
					at := pkg.Fset.Position(n.Pos())
					lines[place{at.Filename, at.Line}] = r
				}
			}
		}
		source := source{fset: token.NewFileSet()}
		for _, name := range pkg.GoFiles {
			file, err := parser.ParseFile(source.fset, name, nil, parser.SkipObjectResolution)
			if err != nil {
				return nil, nil, err
			}
			source.files = append(source.files, file)
		}
		module, releases = pkg.Module, append(releases, source.releases(lines)...)
	}
	return releases, module, nil
}

// wrappers has the functions of the project that release a parameter, by their full names.
type wrappers map[string]releaser

func (w wrappers) releaserOf(pkg *packages.Package, n ast.Node) (releaser, bool) {
	call, _ := n.(*ast.CallExpr)
	if call == nil {
		return releaser{}, false
	}
	switch fn := typeutil.StaticCallee(pkg.TypesInfo, call); {
	case fn == nil:
		return releaser{}, false
	case fn.FullName() == "(*sync.Pool).Put", fn.Name() == "_Cfunc_free":
		return releaser{frees: fn.Name() != "Put"}, true
	default:
		r, ok := w[fn.Origin().FullName()]
		return r, ok
	}
}

// findWrappers takes only those that release outside any branch, and return nothing.
func findWrappers(loaded []*packages.Package) wrappers {
	w := wrappers{}
	for before := -1; before < len(w); {
		before = len(w)
		for _, pkg := range loaded {
			for _, file := range pkg.Syntax {
				for _, decl := range file.Decls {
					if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil && decl.Type.Results == nil {
						w.consider(pkg, decl)
					}
				}
			}
		}
	}
	return w
}

func (w wrappers) consider(pkg *packages.Package, decl *ast.FuncDecl) {
	fn := pkg.TypesInfo.Defs[decl.Name].(*types.Func)
	operands := append([]*types.Var{fn.Signature().Recv()}, slices.Collect(fn.Signature().Params().Variables())...)
	for _, stmt := range decl.Body.List {
		call := callOf(stmt)
		if r, ok := w.releaserOf(pkg, call); ok {
			name, _ := r.operandOf(call).(*ast.Ident)
			if v, ok := pkg.TypesInfo.Uses[name].(*types.Var); ok && slices.Contains(operands, v) {
				w[fn.FullName()] = releaser{slices.Index(operands, v) - 1, r.frees}
			}
		}
	}
}

// operandOf returns nil if the call has none such.
func (r releaser) operandOf(call *ast.CallExpr) ast.Expr {
	if method, ok := call.Fun.(*ast.SelectorExpr); ok && r.operand < 0 {
		return method.X
	} else if r.operand < 0 || r.operand >= len(call.Args) {
		return nil
	}
	return call.Args[r.operand]
}

func callOf(stmt ast.Stmt) (call *ast.CallExpr) {
	switch stmt := stmt.(type) {
	case *ast.DeferStmt:
		call = stmt.Call
	case *ast.ExprStmt:
		call, _ = stmt.X.(*ast.CallExpr)
	}
	return call
}

// source is a package's files as they were written.
type source struct {
	fset  *token.FileSet
	files []*ast.File
}

func (s source) place(pos token.Pos) place {
	at := s.fset.PositionFor(pos, false)
	return place{at.Filename, at.Line}
}

func (s source) releases(lines map[place]releaser) (releases []*release) {
	offset := func(pos token.Pos) int { return s.fset.Position(pos).Offset }
	for _, file := range s.files {
		ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
			stmt, _ := n.(ast.Stmt)
			call := callOf(stmt)
			if call == nil || syntax.Statements(stack[len(stack)-1]) == nil || s.place(n.Pos()) != s.place(n.End()) {
				return true
			}
			r, releasesHere := lines[s.place(n.Pos())]
			decl, _ := stack[1].(*ast.FuncDecl)
			if operand := r.operandOf(call); releasesHere && decl != nil && nameOf(operand) != "" {
				releases = append(releases, &release{
					Statement: mutant.Statement{
						File: s.place(n.Pos()).file, Start: offset(n.Pos()), End: offset(n.End()), ClauseEnd: offset(file.Name.End()),
						Operand: [2]int{offset(operand.Pos()), offset(operand.End())},
					},
					place: s.place(n.Pos()), function: decl, frees: r.frees, allocated: s.allocations(nameOf(operand), decl),
				})
			}
			return true
		})
	}
	return releases
}
