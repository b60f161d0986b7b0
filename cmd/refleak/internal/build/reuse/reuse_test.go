package reuse

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/refleak/refleak/internal/rt/resource"
)

const prelude = `package p
type inner struct{ g []byte }
type T struct {
	f []byte
	p *inner
	m map[string]int
	in inner
	off int
}
func read([]byte) {}
func extend(b []byte) []byte { return b }
func other() []byte { return nil }
func use(x, y *T, data []byte, n int, s string) {
`

func studied(t *testing.T, body string) Fields {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", prelude+body+"\n}", 0)
	require.NoError(t, err)
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
	pkg, err := new(types.Config).Check("p", fset, []*ast.File{file}, info)
	require.NoError(t, err)
	return Study(pkg, info, inspector.New([]*ast.File{file}).Root())
}

func TestReused(t *testing.T) {
	const born = "x = &T{f: make([]byte, 8), p: &inner{}, m: map[string]int{}};"
	for body, want := range map[string]string{
		"x.f = append(x.f[:0], data...)":                         "f",
		"x.f = extend(x.f[:0])":                                  "f",
		"b := x.f[:0]; b = append(b, 1); x.f = b":                "f",
		"x.f = append(x.f, 1); *x = T{f: x.f[:0]}":               "f",
		"x.f = append(x.f[:0], 1); if n > 9 { x.f = nil }":       "f",
		"if cap(x.f) < n { x.f = make([]byte, n) }; _ = x.f[:n]": "f",
		"x = new(T); x.f = make([]byte, 8); read(x.f)":           "f",
		"if x.p == nil { x.p = new(inner) }":                     "p",
		born + "read(x.f)":                                       "f p m",
		`if s == "" { x.f = append(x.f[:0], 1) }`:                "f",

		// A loop grows a working copy.
		"x.f = append(x.f[:0], 1); b := x.f; for range n { if n > 9 { b = make([]byte, n) }; x.f = b[:n] }": "f",

		// The caller's input, or its destination.
		"x.f = data; x.f = x.f[:0]":                        "",
		"x.f = data; x.f = append(x.f, 1); x.f = x.f[:0]":  "",
		"b := data[1:]; x.f = b; x.f = append(x.f[:0], 1)": "",
		"x = &T{f: data}; read(x.f)":                       "",
		"x.f = other(); x.f = append(x.f[:0], 1)":          "",
		// A result, which is made for one use.
		"x.f = make([]byte, n); read(x.f)":                              "",
		"x.f = nil; x.f = append(x.f, 1); x.f = x.f[:0]":                "",
		"if len(x.f) > 0 { x.f = make([]byte, n) }; read(x.f)":          "",
		"if x.f == nil { x.f = make([]byte, n) }; read(x.f); x.f = nil": "",
		"x.f = append(x.f[:0:0], data...)":                              "",
		// An arena, which never goes back over what it has handed out.
		born + "x.f = append(x.f, data...); read(x.f)":                                   "p m",
		"if x.off+n > len(x.f) { x.f = make([]byte, 99) }; read(x.f[x.off:x.off+n])":     "",
		"if cap(x.f) < len(x.f)+n { x.f = make([]byte, 0, 99) }; x.f = x.f[:len(x.f)+n]": "",
		// Shared.
		"shared := &inner{}; shared.g = nil; x = &T{p: shared}":                      "",
		"table := make([]byte, 8); _ = func() *T { return &T{f: table} }; read(x.f)": "",
		born + "read(x.f); y.p, y.m = x.p, x.m":                                      "f",
		born + "read(x.f); *y = *x":                                                  "",
		born + "read(x.f); *x = T{}":                                                 "",
	} {
		var got []string
		reused := studied(t, body).Reused()
		for _, name := range []string{"f", "p", "m"} {
			if strings.Contains(reused, resource.FieldKey("p.T", name)) {
				got = append(got, name)
			}
		}
		assert.Equal(t, want, strings.Join(got, " "), body)
	}
}

func TestReplaced(t *testing.T) {
	assert.Equal(t, resource.FieldKey("p.T", "in"), studied(t, "x.in = y.in").Replaced())
	assert.Empty(t, studied(t, "x = &T{in: inner{g: make([]byte, 8)}}; *x = T{in: x.in}").Replaced())
}

func TestASetterCountsOnlyIfItIsCalled(t *testing.T) {
	const setter = "x.f = append(x.f[:0], 1) }; func (x *T) SetBuffer(b []byte) { x.f = b }; func _(x *T) {"
	assert.NotEmpty(t, studied(t, setter).Reused())
	assert.Empty(t, studied(t, setter+"x.SetBuffer(nil)").Reused())
}

func TestPackagesAddUp(t *testing.T) {
	all := studied(t, "x.f = x.f[:0]")
	assert.Empty(t, all.Reused())
	all.Add(studied(t, "x.f = append(x.f, 1)"))
	assert.Equal(t, resource.FieldKey("p.T", "f"), all.Reused())
}
