// Package source loads the packages that a report's stacks go through, and runs
// the analyzer on them. Nothing is read until it is asked for.
package source

import (
	"cmp"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/cmd/refleak/internal/build/gocmd"
	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/ownership"
)

// A Lister lists the packages of a build, with their files and export data.
type Lister func() ([]*gocmd.Package, error)

// A Build is the source of one run of the go command.
type Build struct {
	Fset *token.FileSet
	// Err says why some source could not be used.
	Err error

	list  Lister
	once  sync.Once
	files map[string]bool // that stacks go through
	// wanted has the import paths of the packages that are worth analysing.
	wanted   map[string]bool
	listed   map[string]*gocmd.Package // by ImportPath, which tells variants apart
	chosen   map[string]*gocmd.Package // the variant to load, by import path
	inFolder map[string][]string       // import paths
	loaded   map[string]*Package
	order    []*Package
	facts    facts
}

// A Package is a package that has been loaded and analysed. Each has types of its own
// for what it imports, so things are compared between packages by name.
type Package struct {
	Types       *types.Package
	Conventions *convention.Set
	// Funcs are the declared functions and methods, and the initializer.
	Funcs []*ssa.Function

	summaries ownership.Summaries
}

// New returns the build that list describes. Counting has the import paths of the packages with counts.
func New(list Lister, counting []string) *Build {
	b := &Build{Fset: token.NewFileSet(), list: list, files: map[string]bool{}, wanted: map[string]bool{}, loaded: map[string]*Package{}, facts: facts{}}
	for _, path := range counting {
		b.wanted[path] = true
	}
	return b
}

// Expect announces a file that may be asked for. All must be announced before the first is.
func (b *Build) Expect(file string) { b.files[file] = true }

// Folder returns the packages in the folder of file: none for the standard library, and two if it has external tests.
func (b *Build) Folder(file string) []*Package {
	b.once.Do(b.choose)
	var packages []*Package
	for _, importPath := range b.inFolder[path.Dir(file)] {
		if p := b.load(importPath); p != nil {
			packages = append(packages, p)
		}
	}
	return packages
}

// Loaded returns the packages that have been loaded so far, in that order.
func (b *Build) Loaded() []*Package { return b.order }

// Summary returns what the analyzer found fn to do, or nil if it does not know.
func (b *Build) Summary(fn *types.Func) *ownership.Summary {
	if fn == nil || fn.Pkg() == nil {
		return nil
	}
	if p := b.loaded[fn.Pkg().Path()]; p != nil {
		return p.summaries()[fn.Origin().FullName()]
	}
	return nil
}

// IsStandard reports whether pkg is part of the standard library.
func (b *Build) IsStandard(pkg *types.Package) bool {
	return pkg == nil || b.listed[pkg.Path()] != nil && b.listed[pkg.Path()].Standard
}

// choose picks a variant of each package: that with its tests, if a stack goes through one of those.
func (b *Build) choose() {
	b.listed, b.chosen, b.inFolder = map[string]*gocmd.Package{}, map[string]*gocmd.Package{}, map[string][]string{}
	var packages []*gocmd.Package
	packages, b.Err = b.list()
	onStacks, testedIn := map[string]bool{}, map[string]bool{}
	for file := range b.files {
		onStacks[path.Dir(file)] = true
		testedIn[path.Dir(file)] = testedIn[path.Dir(file)] || strings.HasSuffix(file, "_test.go")
	}
	for _, p := range packages {
		b.listed[p.ImportPath] = p
		dir, old := filepath.ToSlash(p.Dir), b.chosen[p.Path()]
		isExternalTest := p.ForTest+"_test" == p.Path()
		if p.Standard || p.IsTestMain() || isExternalTest && !testedIn[dir] {
			continue
		}
		if old == nil && onStacks[dir] {
			b.wanted[p.Path()], b.inFolder[dir] = true, append(b.inFolder[dir], p.Path())
		}
		if old == nil || testedIn[dir] == (len(p.CompiledGoFiles) > len(old.CompiledGoFiles)) {
			b.chosen[p.Path()] = p
		}
	}
}

// load returns the package at importPath, or nil if it is not wanted or cannot be read.
func (b *Build) load(importPath string) *Package {
	p, seen := b.loaded[importPath]
	listed := b.chosen[importPath]
	if seen || listed == nil || !b.wanted[importPath] {
		return p
	}
	b.loaded[importPath] = nil // the tests of two packages may import each other's
	for _, imported := range listed.Imports {
		if dep := b.listed[imported]; dep != nil {
			b.load(dep.Path())
		}
	}
	pass, err := b.check(listed)
	if err == nil {
		p, err = b.analyse(pass)
	}
	if err != nil {
		b.Err = err
		return nil
	}
	b.loaded[importPath], b.order = p, append(b.order, p)
	return p
}

// check parses a package, and checks its types against the export data of its imports.
func (b *Build) check(p *gocmd.Package) (_ *analysis.Pass, err error) {
	pass := &analysis.Pass{Fset: b.Fset, TypesSizes: types.SizesFor("gc", "amd64"), ReadFile: os.ReadFile, TypesInfo: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Instances: map[*ast.Ident]types.Instance{}, Scopes: map[ast.Node]*types.Scope{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}, FileVersions: map[*ast.File]string{},
	}}
	for _, name := range p.CompiledGoFiles {
		if !filepath.IsAbs(name) {
			name = filepath.Join(p.Dir, name)
		}
		if slices.Contains([]string{".s", ".S"}, filepath.Ext(name)) {
			continue
		}
		file, err := parser.ParseFile(b.Fset, name, nil, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		pass.Files = append(pass.Files, file)
	}
	config := types.Config{Sizes: pass.TypesSizes, Importer: importer.ForCompiler(b.Fset, "gc", func(importPath string) (io.ReadCloser, error) {
		imported := b.listed[cmp.Or(p.ImportMap[importPath], importPath)]
		if imported == nil {
			return nil, os.ErrNotExist
		}
		return os.Open(imported.Export)
	})}
	pass.Pkg, err = config.Check(p.Path(), b.Fset, pass.Files, pass.TypesInfo)
	return pass, err
}
