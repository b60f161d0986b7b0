package convention

import (
	"go/ast"
	"go/importer"
	goparser "go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// standard imports the standard library. It asks the go command for export data only when a test needs it.
var standard = importer.Default()

func typeCheck(t *testing.T, path, src string) Package {
	t.Helper()
	pkg := Package{Fset: token.NewFileSet(), Info: &types.Info{
		Types:      make(map[ast.Expr]types.TypeAndValue),
		Defs:       make(map[*ast.Ident]types.Object),
		Uses:       make(map[*ast.Ident]types.Object),
		Selections: make(map[*ast.SelectorExpr]*types.Selection),
	}}
	f, err := goparser.ParseFile(pkg.Fset, "src.go", src, goparser.ParseComments)
	require.NoError(t, err)
	if len(f.Imports) > 0 && testing.Short() {
		t.Skip("runs the go command")
	}
	pkg.Files = []*ast.File{f}
	pkg.Types, err = (&types.Config{Importer: standard}).Check(path, pkg.Fset, pkg.Files, pkg.Info)
	require.NoError(t, err)
	return pkg
}

// loadModule loads a conventions file of the module example.com/app, from a folder below its root.
func loadModule(t *testing.T, conventions string) (*Table, error) {
	t.Helper()
	root := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(root, "go.mod"), []byte("module example.com/app\n"), 0o666))
	require.NoError(t, os.WriteFile(filepath.Join(root, FileName), []byte(conventions), 0o666))
	return Load(filepath.Join(root, "some", "package"))
}

func analyse(t *testing.T, conventions, path, src string) *Set {
	t.Helper()
	table, err := loadModule(t, conventions)
	require.NoError(t, err)
	return table.Infer(typeCheck(t, path, src), nil)
}

// ruleOf returns what is known of a function, "Func" or "Type.Method", of the set's package.
func (s *Set) ruleOf(symbol string) Func {
	scope := s.pkg.Types.Scope()
	if typeName, method, ok := strings.Cut(symbol, "."); ok {
		return s.Func(methodOf(NamedOf(scope.Lookup(typeName).Type()), method))
	}
	return s.Func(scope.Lookup(symbol).(*types.Func))
}

// spell returns the clauses of a type of the set's package, or "" if it is not counted.
func (s *Set) spell(name string) string {
	typ := s.Type(s.pkg.Types.Scope().Lookup(name).Type())
	if typ == nil {
		return ""
	}
	_, clauses, _ := strings.Cut(typ.String(), ": ")
	return clauses
}

func (s *Set) messages() []string {
	var messages []string
	for _, d := range s.Problems() {
		at := s.pkg.Fset.Position(d.Pos)
		at.Filename, at.Column = filepath.Base(at.Filename), 0
		messages = append(messages, at.String()+": "+d.Message)
	}
	return messages
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(content)
}
