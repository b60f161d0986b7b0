package convention

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const library = `package lib
type Image struct{}
func (*Image) Ref()
func (*Image) TryRef() bool
func (*Image) Unref()
func (*Image) Dispose()
func (*Image) Into(*Image)
func (*Image) GetParent() *Image
type Gate struct{ refs int }
func (g *Gate) Ref() { g.refs++ }
func (g *Gate) Unref() { if g.refs--; g.refs == 0 { GetCurrent() } }
type Queue interface{ Push(n int, img *Image) error }
func Open() (*Image, error)
func ReadAll() (*Image, error)
func Find(name string, peek bool) *Image
func GetCurrent() *Image
`

func TestVersion1(t *testing.T) {
	clean := readFile(t, "testdata/v1.conventions")
	for name, content := range map[string]string{
		"clean":            clean,
		"CRLF and BOM":     "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"tabs, no newline": strings.TrimSpace(strings.ReplaceAll(clean, " ", " \t")),
	} {
		t.Run(name, func(t *testing.T) {
			set := analyse(t, content, "example.com/app/lib", library)
			set.checkRules(func(string) bool { return false })
			assert.Empty(t, set.messages())
			assert.Equal(t, "acquire Ref; try-acquire TryRef; release Unref Dispose; no-fix  # refleak.conventions:5", set.spell("Image"))
			assert.Empty(t, set.spell("Gate"))
			assert.Equal(t, Release, set.ruleOf("Image.Dispose").Op)
			assert.Equal(t, ResultRule{Owned, OnSuccess}, set.ruleOf("Open").Result(0))
			assert.Equal(t, ResultRule{Owned, Always}, set.ruleOf("ReadAll").Result(0))
			assert.Equal(t, []ParamRule{{}, {Consume, OnSuccess}}, set.ruleOf("Queue.Push").Params)
			assert.Equal(t, Consume, set.ruleOf("Image.Into").Recv.Mode)
			assert.Equal(t, Borrow, set.ruleOf("Image.Into").Param(0).Mode)
			assert.Equal(t, &Switch{Param: 1, Owned: false}, set.ruleOf("Find").Switch)
			assert.Equal(t, Borrowed, set.ruleOf("GetCurrent").Result(0).Mode)
			assert.Zero(t, set.ruleOf("Image.GetParent"), "a pattern for functions takes no methods")
		})
	}
}

func TestTypePatterns(t *testing.T) {
	const src = `package p
type Both struct{}
func (Both) Hold()
func (Both) Drop()
type Half struct{}
func (Half) Drop()
type Ranges struct{}
func (Ranges) Hold(from, to int)
func (Ranges) Drop(from, to int)`
	for path, covered := range map[string]bool{
		"example.com/other": true, "example.com/other/v7/deep/p": true, "example.com/other/vendors": true,
		"example.com/otherwise": false, "example.com/app": false,
	} {
		set := analyse(t, readFile(t, "testdata/v1.conventions"), path, src)
		assert.Equal(t, covered, set.spell("Both") != "", path)
		assert.Empty(t, set.spell("Half"))
		assert.Empty(t, set.spell("Ranges"))
	}
}

func TestFilesNamedOnTheCommandLine(t *testing.T) {
	set := analyse(t, "version 1\npackage ./some/package\nfunc Open: owned", "command-line-arguments", library)
	assert.Equal(t, Owned, set.ruleOf("Open").Result(0).Mode)
}

func TestUserRulesBeatBuiltinOnes(t *testing.T) {
	const src = "package mem\nfunc Copy() *int"
	assert.Equal(t, Owned, analyse(t, "version 1", "google.golang.org/grpc/mem", src).ruleOf("Copy").Result(0).Mode)
	set := analyse(t, "version 1\npackage google.golang.org/grpc/...\nfunc C*: unknown", "google.golang.org/grpc/mem", src)
	assert.Equal(t, Unknown, set.ruleOf("Copy").Result(0).Mode)
}

func TestSyntaxErrors(t *testing.T) {
	const start = "version 1\npackage .\n"
	for content, want := range map[string]string{
		"":                                   `:1: the file must start with "version 1"`,
		"# hello\npackage x":                 `:2: the file must start with "version 1"`,
		"version 2":                          `:1: version "2" is not supported`,
		"version 1\nfunc F: owned":           ":2: a package line must come before",
		"version 1\npackage":                 ":2: package needs an import path",
		"version 1\npackage \"x\"":           ":2: malformed import path",
		"version 1\nmodule":                  ":2: module needs a module path",
		start + "fun F: owned":               `:3: unknown keyword "fun"`,
		start + "func F owned":               `:3: want "func NAME: RULES"`,
		start + "func F:":                    ":3: the rule says nothing",
		start + "func F: owns":               `:3: unknown word "owns"`,
		start + "func (*T).M: owned":         `:3: "(*T).M" is not a name`,
		start + "type p.T: release R":        `:3: "p.T" is not a name`,
		start + "type T: release":            ":3: release needs a method name",
		start + "type T: fresh release R":    ":3: fresh takes no argument",
		start + "type T: release R always":   ":3: release cannot be followed by always",
		start + "func F: consume -1":         `:3: "-1" after consume is not a name`,
		start + strings.Repeat(" ", 4<<20+1): ": larger than the limit of 4 MiB",
	} {
		_, err := loadModule(t, content)
		assert.ErrorContains(t, err, FileName+want)
	}
}

func TestMissingSymbols(t *testing.T) {
	set := analyse(t, `version 1
package ./lib
type Picture: release Unref
type Image: release Free
func Opn Image.Unraf WindowsOnly Nothing*: owned
func Queue.Push: consume image
package ./...
func InSomePackage: owned
`, "example.com/app/lib", library)
	set.checkRules(func(name string) bool { return name == "WindowsOnly" })
	require.Equal(t, []string{
		"refleak.conventions:3: example.com/app/lib.Picture: the package has no type Picture",
		"refleak.conventions:4: example.com/app/lib.Image: it has no method Free",
		"refleak.conventions:5: example.com/app/lib.Opn: the package has no function Opn",
		"refleak.conventions:5: example.com/app/lib.Image.Unraf: Image has no method Unraf",
		"refleak.conventions:6: example.com/app/lib.Queue.Push: it has no parameter image",
	}, set.messages())
}

func FuzzParse(f *testing.F) {
	f.Add("version 1\nmodule a.b/c\npackage ./d/... e\ntype T*: acquire A; release R\nfunc T.M: consume 1 on-success; owned\n")
	f.Fuzz(func(t *testing.T, content string) {
		if _, err := parse(&file{name: FileName, content: []byte(content)}, ""); err != nil {
			assert.Regexp(t, `^refleak\.conventions:\d+: `, err.Error())
		}
	})
}
