// Package instrument rewrites a package's source so that every change to its
// reference counts goes through package probe. Lines keep their numbers, and
// types their layout.
package instrument

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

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

// Rewrite instruments the counts of the given types, which pkg declares.
// sources has the text of its files by name, and probe is the import path of package probe.
func Rewrite(pkg convention.Package, sources map[string][]byte, counted []*convention.Type, probe string) Result {
	result := Result{Files: map[string][]byte{}}
	counters := findCounters(pkg.Types, counted, &result)
	result.counters = counters.all
	readers := findReaders(pkg, counters)
	for _, file := range pkg.Files {
		tokens := pkg.Fset.File(file.FileStart)
		r := &rewriter{
			editor: editor{file: tokens, src: sources[tokens.Name()]},
			pkg:    pkg, counters: counters, readers: readers, result: &result,
			handled: map[ast.Expr]bool{}, fresh: map[types.Object]bool{},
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
		text = fmt.Appendf(text, "\nvar %s = %s.Kind{Type: %q, ZeroIsOne: %t, Releases: %#v}\n",
			c.variable, alias, "*"+name+"."+c.owner, c.zeroIsOne, c.releases)
	}
	return text
}

// A rewriter instruments one file.
type rewriter struct {
	editor
	pkg      convention.Package
	counters *counters
	// readers has the methods that mention a counter.
	readers map[*types.Func]*counter
	result  *Result
	// release is the method being rewritten, if it gives a reference up.
	release *release
	// handled has the mentions of a counter that an enclosing node has dealt with.
	handled map[ast.Expr]bool
	fresh   map[types.Object]bool
}

func (r *rewriter) visit(n ast.Node, stack []ast.Node) bool {
	switch n := n.(type) {
	case *ast.FuncDecl:
		r.enterFunction(n)
	case *ast.IncDecStmt:
		r.incDec(n)
	case *ast.AssignStmt:
		r.assignToCounter(n)
		r.assignToOwner(n, stack[len(stack)-1])
	case *ast.ExprStmt:
		r.initOfPart(n, stack[len(stack)-1])
	case *ast.DeclStmt:
		r.declareOwner(n)
	case *ast.CallExpr:
		r.atomicFunction(n)
		r.allocation(n)
		r.handOver(n)
	case *ast.SelectorExpr:
		r.atomicMethod(n, stack[len(stack)-1])
		r.allocationCheck(n)
	case *ast.UnaryExpr:
		r.addressOfLiteral(n)
		r.addressOfCounter(n)
	case *ast.CompositeLit:
		r.literal(n, stack)
	case *ast.TypeAssertExpr:
		r.takeFromPool(n)
	case *ast.Ident, *ast.StarExpr:
		r.leave(n.(ast.Expr), stack)
	}
	return true
}

// allocationCheck keeps the tracker's allocations out of a test that counts its own.
func (r *rewriter) allocationCheck(e *ast.SelectorExpr) {
	if fn, ok := r.pkg.Info.Uses[e.Sel].(*types.Func); ok && fn.FullName() == "testing."+allocsPerRun {
		r.wrap(e, alias+".Unobserved(", ")")
	}
}

// gap records the first of each kind of change to a count that the rewritten code will not see.
func (r *rewriter) gap(n ast.Node, c *counter, what string) {
	at := r.pkg.Fset.Position(n.Pos())
	gap := fmt.Sprintf(" %s the count of %s, so its leaks may be missed or put on the wrong line", what, c.owner)
	if !slices.ContainsFunc(r.result.Gaps, func(known string) bool { return strings.HasSuffix(known, gap) }) {
		r.result.Gaps = append(r.result.Gaps, fmt.Sprintf("%s:%d%s", filepath.Base(at.Filename), at.Line, gap))
	}
}

func (r *rewriter) typeOf(e ast.Expr) types.Type {
	if t := r.pkg.Info.TypeOf(e); t != nil {
		return t
	}
	return types.Typ[types.Invalid]
}

// repeatable reports whether evaluating e twice is the same as evaluating it once.
func (r *rewriter) repeatable(e ast.Expr) bool {
	if r.file.Line(e.Pos()) != r.file.Line(e.End()) {
		return false
	}
	pure := true
	ast.Inspect(e, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			pure = pure && r.pkg.Info.Types[n.Fun].IsType()
		case *ast.UnaryExpr:
			pure = pure && n.Op != token.ARROW
		case *ast.CompositeLit:
			pure = false
		}
		return pure
	})
	return pure
}

// pointee returns what t points to, or nil.
func pointee(t types.Type) types.Type {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		return p.Elem()
	}
	return nil
}

// behind returns what t points to, or else t.
func behind(t types.Type) types.Type {
	if elem := pointee(t); elem != nil {
		return elem
	}
	return t
}
