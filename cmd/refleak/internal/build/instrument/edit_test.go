package instrument

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEditsNestAndKeepLines(t *testing.T) {
	const clean = "package p\n\nvar _ = f(g(a),\n\tb)\n"
	for _, src := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")} {
		fset := token.NewFileSet()
		file, err := parser.ParseFile(fset, "/src/p.go", src, 0)
		require.NoError(t, err)
		outer := file.Decls[0].(*ast.GenDecl).Specs[0].(*ast.ValueSpec).Values[0].(*ast.CallExpr)

		e := editor{file: fset.File(file.FileStart), src: []byte(src), tail: []string{"var _ = f"}}
		e.replace(outer.Args[0].End(), outer.Args[1].Pos(), ").h(")
		e.wrap(outer.Args[0], "x(", ", 1)")
		e.wrap(outer.Args[0], "y(", ", 2)")

		want := "//line /src/p.go:1:1\npackage p\n\nvar _ = f(x(y(g(a), 2), 1)).h(\nb)\n\nvar _ = f\n"
		assert.Equal(t, want, strings.ReplaceAll(string(e.result()), "\r", ""))
	}
}
