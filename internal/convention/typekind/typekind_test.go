package typekind_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/convention/typekind"
)

const declarations = `package p

type NetError interface{ isError() }
type Failure interface{ error }
type Problem struct{}
type Iterator struct{}

func (*Problem) Error() string { return "" }
func (*Iterator) Error() error { return nil }
`

func TestIsError(t *testing.T) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", declarations, 0)
	require.NoError(t, err)
	pkg, err := new(types.Config).Check("p", fset, []*ast.File{file}, nil)
	require.NoError(t, err)
	for expr, want := range map[string]bool{
		"error": true, "NetError": true, "Failure": true, "*Problem": true,
		"*error": false, "Problem": false, "*Iterator": false, "any": false,
	} {
		typed, err := types.Eval(fset, pkg, token.NoPos, expr)
		require.NoError(t, err)
		assert.Equal(t, want, typekind.IsError(typed.Type), expr)
	}
}
