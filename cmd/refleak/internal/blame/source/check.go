package source

import (
	"cmp"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/refleak/refleak/cmd/refleak/internal/build/gocmd"
)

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
		text, err := os.ReadFile(cmp.Or(b.listing.Overlay[name], name))
		if err != nil {
			return nil, err
		}
		file, err := parser.ParseFile(b.Fset, name, text, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		pass.Files = append(pass.Files, file)
	}
	config := types.Config{Sizes: pass.TypesSizes, Importer: importerFunc(func(path string) (*types.Package, error) {
		path, _, _ = strings.Cut(cmp.Or(p.ImportMap[path], path), " ")
		return b.importerFor(p.ForTest).Import(path)
	})}
	pass.Pkg, err = config.Check(p.Path(), b.Fset, pass.Files, pass.TypesInfo)
	return pass, err
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// importerFor returns the importer of the packages that are compiled for the tests of
// one, or for no tests. They share it, since reading export data is much of their cost.
func (b *Build) importerFor(tested string) types.Importer {
	if b.importers[tested] == nil {
		b.importers[tested] = importer.ForCompiler(b.Fset, "gc", func(path string) (io.ReadCloser, error) {
			imported := cmp.Or(b.listed[path+" ["+tested+".test]"], b.listed[path])
			if imported == nil {
				return nil, os.ErrNotExist
			}
			return os.Open(imported.Export)
		})
	}
	return b.importers[tested]
}
