package toolexec

import (
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/refleak/refleak/cmd/refleak/internal/build/instrument"
	"github.com/refleak/refleak/internal/convention"
)

// compile instruments a marked package and compiles it. Whatever goes wrong on
// the way, the package is compiled as it stands, so the user sees either the
// compiler's own errors or a note that names the package.
func (t tool) compile() (int, error) {
	result, name, err := t.rewrite()
	if err == nil && len(result.Files)+len(result.Gaps) > 0 {
		if err = t.compileWith(result, name); err == nil {
			return 0, nil
		}
	}
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		gap := instrument.Result{Gaps: []string{"could not be instrumented: " + cause}}
		if t.compileWith(gap, name) == nil {
			return 0, nil
		}
	}
	return t.run()
}

// files returns the source files, which end the compiler's arguments.
func (t tool) files() []string {
	start := len(t.args)
	for start > 0 && strings.HasSuffix(t.args[start-1], ".go") {
		start--
	}
	return t.args[start:]
}

// rewrite returns the instrumented files, and the name of their package.
func (t tool) rewrite() (result instrument.Result, name string, err error) {
	pkg := convention.Package{Fset: token.NewFileSet()}
	sources := map[string][]byte{}
	for _, file := range t.files() {
		if file, err = filepath.Abs(file); err != nil {
			return result, name, err
		}
		if sources[file], err = os.ReadFile(file); err != nil {
			return result, name, err
		}
		syntax, err := parser.ParseFile(pkg.Fset, file, sources[file], parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return result, name, err
		}
		pkg.Files, name = append(pkg.Files, syntax), syntax.Name.Name
	}
	if !instrument.MayChange(pkg.Files, sources) {
		return result, name, nil
	}
	if err := t.typeCheck(&pkg); err != nil {
		return result, name, err
	}
	files := strings.Join(t.plan.Conventions[strings.TrimSuffix(importPath(), "_test")], string(filepath.ListSeparator))
	if err := os.Setenv(convention.FileVariable, files); err != nil {
		return result, name, err
	}
	table, err := convention.Load(".")
	if err != nil {
		return result, name, err
	}
	return instrument.Rewrite(pkg, sources, table.Infer(pkg, nil), t.plan.Probe), name, nil
}

// compileWith compiles the package with the files of result in place of the originals.
func (t tool) compileWith(result instrument.Result, name string) error {
	t, err := t.withArchives(map[string]string{t.plan.Probe: t.plan.Archives[t.plan.Probe]})
	if err != nil {
		return err
	}
	// The go command trims this folder from the paths that the compiler records.
	dir := filepath.Join(filepath.Dir(t.option("-importcfg")), "refleak")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, file := range t.files() {
		abs, _ := filepath.Abs(file) // as in rewrite
		if text, ok := result.Files[abs]; ok {
			rewritten := filepath.Join(dir, filepath.Base(file))
			t, err = t.replacing(file, rewritten), errors.Join(err, os.WriteFile(rewritten, text, 0o600))
		}
	}
	declaration := filepath.Join(dir, "_refleak.go")
	t.args = append(t.args, declaration)
	if err = errors.Join(err, os.WriteFile(declaration, result.Declaration(name, importPath(), t.plan.Probe), 0o600)); err != nil {
		return err
	}
	// The probe is generic. Newer language versions up to 1.21 only allow more.
	if i := slices.IndexFunc(t.args, func(arg string) bool { return strings.HasPrefix(arg, "-lang=") }); i >= 0 {
		if version.Compare(strings.TrimPrefix(t.args[i], "-lang="), "go1.18") < 0 {
			t.args[i] = "-lang=go1.18"
		}
	}
	out, err := t.command().CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s%w", out, err)
	}
	_, err = os.Stdout.Write(out) // what -gcflags=-m and the like ask for
	return err
}
