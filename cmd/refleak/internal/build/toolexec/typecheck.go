package toolexec

import (
	"cmp"
	"go/ast"
	"go/build"
	"go/importer"
	"go/types"
	"io"
	"os"

	"github.com/refleak/refleak/internal/convention"
)

func (t tool) typeCheck(pkg *convention.Package) error {
	imports, err := t.importConfig()
	if err != nil {
		return err
	}
	compiled := importer.ForCompiler(pkg.Fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(imports.archives[path]) })
	config := types.Config{
		Importer: importerFunc(func(path string) (*types.Package, error) { return compiled.Import(cmp.Or(imports.renamed[path], path)) }),
		Sizes:    types.SizesFor("gc", build.Default.GOARCH),
	}
	pkg.Info = &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{}, Implicits: map[ast.Node]types.Object{},
		Instances: map[*ast.Ident]types.Instance{},
	}
	pkg.Types, err = config.Check(importPath(), pkg.Fset, pkg.Files, pkg.Info)
	return err
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }
