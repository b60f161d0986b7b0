// Package instrument rewrites a package's source so that every change to its
// reference counts goes through package probe. Lines keep their numbers, and
// types their layout.
package instrument

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/types"

	"github.com/refleak/refleak/internal/convention"
)

// alias is the name under which rewritten files import package probe.
const alias = "_refleak"

const allocsPerRun = "AllocsPerRun"

// MayChange reports, from syntax alone, whether Rewrite may have work to do.
func MayChange(files []*ast.File, sources map[string][]byte) bool {
	for _, text := range sources {
		if bytes.Contains(text, []byte(allocsPerRun)) || bytes.Contains(text, []byte("//refleak:")) {
			return true
		}
	}
	return convention.MayCount(files)
}

// A Result is the outcome of rewriting one package.
type Result struct {
	// Files has the new text of the files that changed, by name.
	Files map[string][]byte
	// Types names the types whose counts are now tracked.
	Types []string
	// Gaps say, for people, what could not be instrumented.
	Gaps []string

	counters []*counter
}

// Rewrite instruments the counts of the types that pkg declares.
// sources has the text of its files by name, and probe is the import path of package probe.
func Rewrite(pkg convention.Package, sources map[string][]byte, conventions *convention.Set, probe string) Result {
	result := Result{Files: map[string][]byte{}}
	counters := findCounters(pkg.Types, conventions.Declared(), &result)
	result.counters = counters.all
	for _, gap := range conventions.Counters(nil, types.SizesFor("gc", "amd64")).Gaps {
		result.Gaps = append(result.Gaps, gap.Type+" "+gap.Why)
	}
	readers := findReaders(pkg, counters)
	for _, file := range pkg.Files {
		tokens := pkg.Fset.File(file.FileStart)
		r := &rewriter{
			editor: editor{file: tokens, src: sources[tokens.Name()]},
			pkg:    pkg, conventions: conventions, counters: counters, readers: readers, result: &result,
			handled: map[ast.Expr]bool{}, fresh: map[types.Object]bool{}, pooled: map[types.Object]bool{},
		}
		if len(counters.all) > 0 {
			r.samples = findSamples(pkg.Info, file)
		}
		ast.PreorderStack(file, nil, r.visit)
		if len(r.edits) > 0 {
			r.after(file.Name, fmt.Sprintf("; import %s %q", alias, probe))
			result.Files[tokens.Name()] = r.editor.result()
		}
	}
	return result
}

// Declaration returns a file for the package called name, at path, which tells
// package probe what was and was not instrumented.
func (r Result) Declaration(name, path, probe string) []byte {
	text := fmt.Appendf(nil, "package %s\n\nimport %s %q\n\nfunc init() { %[2]s.Declare(%[4]q, %#v, %#v) }\n",
		name, alias, probe, path, r.Types, r.Gaps)
	for _, c := range r.counters {
		text = fmt.Appendf(text, "\nvar %s = %s.Kind{Type: %q, ZeroIsOne: %t, EndsAtOne: %t, FirstIsOptional: %t, ReleasesEarly: %t, Releases: %#v}\n",
			c.variable, alias, "*"+name+"."+c.owner, c.zeroIsOne, c.endsAtOne, c.firstIsOptional, c.releasesEarly, c.releases)
	}
	return text
}
