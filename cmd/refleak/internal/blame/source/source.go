// Package source loads the packages that a report's stacks go through, and runs
// the analyzer on them. Nothing is read until it is asked for.
package source

import (
	"cmp"
	"go/token"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/cmd/refleak/internal/build/gocmd"
	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/ownership"
)

// A Listing says where the source of a build is.
type Listing struct {
	// Packages lists the packages, each after its imports, with their files and export data.
	Packages func() ([]*gocmd.Package, error)
	// Overlay has the files that the build read in place of others.
	Overlay map[string]string
}

// A Build is the source of one run of the go command.
type Build struct {
	Fset *token.FileSet
	// Err says why some source could not be used.
	Err error
	// Eager has the first request for a package load them all.
	Eager bool

	listing   Listing
	counting  []string
	once, all sync.Once
	files     map[string]bool // that stacks go through
	// wanted has the import paths of the packages that are worth analysing.
	wanted map[string]bool
	// leadsToCount has, by ImportPath, those that have a count on the stacks, or import one that leads to it.
	leadsToCount map[string]bool
	listed       map[string]*gocmd.Package  // by ImportPath, which tells variants apart
	chosen       map[string]*gocmd.Package  // the variant to load, by import path
	inFolder     map[string][]string        // import paths
	linked       map[string]map[string]bool // the ImportPaths in each program
	loaded       map[string]*Package
	order        []*Package
	facts        facts
	// importers has one for each package under test, since its tests may import variants of their own.
	importers map[string]types.Importer
}

// A Package is a package that has been loaded and analysed. It knows what it
// imports from export data, so things are compared between packages by name.
type Package struct {
	Types       *types.Package
	Conventions *convention.Set
	// Funcs are the declared functions and methods, and the initializer.
	Funcs []*ssa.Function

	summaries ownership.Summaries
}

// New returns the listed build. Counting has the import paths of the packages with counts.
func New(listing Listing, counting []string) *Build {
	return &Build{
		Fset: token.NewFileSet(), listing: listing, counting: counting, files: map[string]bool{},
		wanted: map[string]bool{}, linked: map[string]map[string]bool{},
		loaded: map[string]*Package{}, facts: facts{}, importers: map[string]types.Importer{},
	}
}

// Expect announces a file that may be asked for. All must be announced before the first is.
func (b *Build) Expect(file string) { b.files[file] = true }

// Folder returns the packages in the folder of file: none for the standard library, and two if it has external tests.
func (b *Build) Folder(file string) []*Package {
	if b.once.Do(b.choose); b.Eager {
		b.LoadAll()
	}
	var packages []*Package
	for _, importPath := range b.inFolder[path.Dir(file)] {
		if p := b.load(importPath); p != nil {
			packages = append(packages, p)
		}
	}
	return packages
}

// LoadAll loads the packages in the folders of all the files that were announced, and those that
// lie between them and a count. A reference may pass through those and leave no stack there.
func (b *Build) LoadAll() {
	b.once.Do(b.choose)
	b.all.Do(func() {
		var want func(p *gocmd.Package)
		seen := map[*gocmd.Package]bool{}
		want = func(p *gocmd.Package) {
			if p == nil || seen[p] || !b.leadsToCount[p.ImportPath] {
				return
			}
			seen[p], b.wanted[p.Path()] = true, true
			for _, imported := range p.Imports {
				want(b.listed[imported])
			}
		}
		for _, path := range slices.Sorted(maps.Keys(b.wanted)) {
			if b.wanted[path] {
				want(b.chosen[path])
			}
		}
		for _, path := range slices.Sorted(maps.Keys(b.wanted)) {
			b.load(path)
		}
	})
}

// Loaded returns the packages that have been loaded so far, in that order.
func (b *Build) Loaded() []*Package { return b.order }

// Summary returns what the analyzer found fn to do, or nil if it does not know.
func (b *Build) Summary(fn *types.Func) *ownership.Summary {
	if fn == nil || fn.Pkg() == nil {
		return nil
	}
	if p := b.loaded[fn.Pkg().Path()]; p != nil {
		return p.summaries[fn.Origin().FullName()]
	}
	return nil
}

// Links reports whether a program, or the tests of the package at its path, may have the code of another package in them.
func (b *Build) Links(program, path string) bool {
	if b.linked[program] == nil {
		paths := map[string]bool{"main": true}
		var add func(*gocmd.Package)
		add = func(p *gocmd.Package) {
			if p != nil && !paths[p.ImportPath] {
				paths[p.ImportPath] = true
				for _, imported := range p.Imports {
					add(b.listed[imported])
				}
			}
		}
		add(cmp.Or(b.listed[program+".test"], b.listed[program]))
		b.linked[program] = paths
	}
	paths := b.linked[program]
	return len(paths) == 1 || paths[path] || paths[path+" ["+program+".test]"]
}

// IsStandard reports whether pkg is part of the standard library.
func (b *Build) IsStandard(pkg *types.Package) bool {
	return pkg == nil || b.listed[pkg.Path()] != nil && b.listed[pkg.Path()].Standard
}

// choose picks a variant of each package: that with its tests, if a stack goes through one of those.
func (b *Build) choose() {
	b.listed, b.chosen, b.inFolder = map[string]*gocmd.Package{}, map[string]*gocmd.Package{}, map[string][]string{}
	var packages []*gocmd.Package
	packages, b.Err = b.listing.Packages()
	onStacks, testedIn := map[string]bool{}, map[string]bool{}
	for file := range b.files {
		onStacks[path.Dir(file)] = true
		testedIn[path.Dir(file)] = testedIn[path.Dir(file)] || naming.TestFile(file)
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
	b.wantContainers(packages)
}

// wantContainers adds the packages that are on no stack, but whose own counted
// objects may hold those of a package that is, as an array holds buffers.
func (b *Build) wantContainers(packages []*gocmd.Package) {
	b.leadsToCount = map[string]bool{}
	for _, p := range packages {
		counts := slices.Contains(b.counting, p.Path())
		if counts && b.wanted[p.Path()] || slices.ContainsFunc(p.Imports, func(path string) bool { return b.leadsToCount[path] }) {
			b.leadsToCount[p.ImportPath], b.wanted[p.Path()] = true, b.wanted[p.Path()] || counts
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
