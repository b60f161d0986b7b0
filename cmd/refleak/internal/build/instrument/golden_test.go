package instrument

import (
	"flag"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"

	"github.com/refleak/refleak/internal/convention"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const hookPath = "github.com/refleak/refleak/internal/rt/hook"

// Each file in testdata is a package. Its golden file has what it is rewritten to, and the facts about it.
func TestRewrittenSource(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedExportFile | packages.NeedImports | packages.NeedDeps},
		hookPath, "sync", "sync/atomic", "runtime", "testing")
	require.NoError(t, err)
	exports := map[string]string{}
	for pkg := range packages.Postorder(loaded) {
		exports[pkg.PkgPath] = pkg.ExportFile
	}
	fset := token.NewFileSet()
	config := types.Config{Importer: importer.ForCompiler(fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })}
	check := func(t *testing.T, name string, texts ...[]byte) convention.Package {
		pkg := convention.Package{Fset: fset, Info: NewInfo()}
		for _, text := range texts {
			file, err := parser.ParseFile(fset, name, text, parser.ParseComments)
			require.NoError(t, err, "%s", text)
			pkg.Files = append(pkg.Files, file)
		}
		pkg.Types, err = config.Check("example.com/p", fset, pkg.Files, pkg.Info)
		require.NoError(t, err)
		return pkg
	}
	table, err := convention.Load(t.TempDir())
	require.NoError(t, err)

	inputs, err := filepath.Glob("testdata/*.go")
	require.NoError(t, err)
	require.NotEmpty(t, inputs)
	for _, input := range inputs {
		name := filepath.Base(input)
		t.Run(name, func(t *testing.T) {
			source, err := os.ReadFile(input)
			require.NoError(t, err)
			result := Rewrite(Package{
				Package: check(t, name, source), Sources: map[string][]byte{name: source}, Sizes: types.SizesFor("gc", "amd64"), Conventions: table,
			}, hookPath)
			rewritten := result.Files[name]

			texts := [][]byte{rewritten}
			if result.Declarations != nil {
				texts = append(texts, result.Declarations)
			}
			again := check(t, name, texts...)
			assert.Equal(t, lineOfLastFunction(check(t, name, source)), lineOfLastFunction(again), "lines keep their numbers")

			got := fmt.Sprintf("%s\n-- declarations --\n%s\n-- facts --\ntracked: %v\nmoving: %v\ngaps: %v\n", rewritten, result.Declarations, result.Tracked, result.Moving, result.Gaps)
			got = strings.ReplaceAll(got, alias+".", "h.")
			if *update {
				require.NoError(t, os.WriteFile(input+".golden", []byte(got), 0o666))
			}
			want, err := os.ReadFile(input + ".golden")
			require.NoError(t, err)
			assert.Equal(t, string(want), got)
		})
	}
}

func lineOfLastFunction(pkg convention.Package) (line int) {
	for _, decl := range pkg.Files[0].Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.Name != "_" {
			line = pkg.Fset.Position(fn.End()).Line
		}
	}
	return line
}
