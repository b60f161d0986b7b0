package source

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ssa"

	"github.com/refleak/refleak/analyzer"
	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/ownership"
)

// analyse runs the analyzer on a package whose imports have had their turn.
func (b *Build) analyse(pass *analysis.Pass) (_ *Package, err error) {
	defer func() {
		// A fault here may cost the choice of a line, but never the report.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("analysing %s: %v", pass.Pkg.Path(), cause)
		}
	}()
	pass.Report, pass.ResultOf = func(analysis.Diagnostic) {}, map[*analysis.Analyzer]any{}
	b.facts.connect(pass)
	if err := run(convention.Analyzer, pass); err != nil {
		return nil, err
	}
	funcs := functions(pass)
	pass.Files = withoutEntryPoints(pass)
	if err := run(analyzer.Summarizer, pass); err != nil {
		return nil, err
	}
	return &Package{
		Types:       pass.Pkg,
		Conventions: pass.ResultOf[convention.Analyzer].(*convention.Set),
		Funcs:       funcs,
		summaries:   pass.ResultOf[analyzer.Summarizer].(ownership.Summaries),
	}, nil
}

// withoutEntryPoints returns the package's files without the functions that only
// go test calls. Nothing asks for their summaries, and they are often the longest.
func withoutEntryPoints(pass *analysis.Pass) []*ast.File {
	used := map[types.Object]bool{}
	for _, obj := range pass.TypesInfo.Uses {
		used[obj] = true
	}
	files := slices.Clone(pass.Files)
	for i, file := range files {
		if !naming.TestFile(pass.Fset.File(file.Pos()).Name()) {
			continue
		}
		files[i] = new(*file)
		files[i].Decls = slices.DeleteFunc(slices.Clone(file.Decls), func(decl ast.Decl) bool {
			fn, ok := decl.(*ast.FuncDecl)
			return ok && (naming.TestFunction(fn.Name.Name) || fn.Name.Name == "TestMain") && fn.Recv == nil && !used[pass.TypesInfo.Defs[fn.Name]]
		})
	}
	return files
}

func run(a *analysis.Analyzer, pass *analysis.Pass) (err error) {
	if _, done := pass.ResultOf[a]; done {
		return nil
	}
	for _, required := range a.Requires {
		if err := run(required, pass); err != nil {
			return err
		}
	}
	pass.Analyzer = a
	pass.ResultOf[a], err = a.Run(pass)
	return err
}

// functions builds every function of the package. The analyzer builds only those
// whose types show references, and a stack may go through any.
func functions(pass *analysis.Pass) []*ssa.Function {
	program := ssa.NewProgram(pass.Fset, ssa.BareInits)
	for _, imported := range pass.Pkg.Imports() {
		program.CreatePackage(imported, nil, nil, true)
	}
	pkg := program.CreatePackage(pass.Pkg, pass.Files, pass.TypesInfo, false)
	pkg.Build()
	funcs := []*ssa.Function{pkg.Func("init")}
	for _, file := range pass.Files {
		for _, decl := range file.Decls {
			if decl, ok := decl.(*ast.FuncDecl); ok && decl.Body != nil {
				if fn := program.FuncValue(pass.TypesInfo.Defs[decl.Name].(*types.Func)); fn != nil {
					funcs = append(funcs, fn)
				}
			}
		}
	}
	return funcs
}

// facts holds what the analyzers say of packages and functions, by name.
type facts map[factKey]analysis.Fact

type factKey struct {
	subject string
	kind    reflect.Type
}

func (f facts) connect(pass *analysis.Pass) {
	get := func(subject string, fact analysis.Fact) bool {
		known, ok := f[factKey{subject, reflect.TypeOf(fact)}]
		if ok {
			reflect.ValueOf(fact).Elem().Set(reflect.ValueOf(known).Elem())
		}
		return ok
	}
	set := func(subject string, fact analysis.Fact) { f[factKey{subject, reflect.TypeOf(fact)}] = fact }
	pass.ImportPackageFact = func(pkg *types.Package, fact analysis.Fact) bool { return get(pkg.Path(), fact) }
	pass.ExportPackageFact = func(fact analysis.Fact) { set(pass.Pkg.Path(), fact) }
	pass.ImportObjectFact = func(obj types.Object, fact analysis.Fact) bool { return get(nameOf(obj), fact) }
	pass.ExportObjectFact = func(obj types.Object, fact analysis.Fact) { set(nameOf(obj), fact) }
	pass.AllPackageFacts = func() []analysis.PackageFact { return nil }
	// Only the objects that the package names can matter to it.
	pass.AllObjectFacts = func() (all []analysis.ObjectFact) {
		seen := map[*types.Func]bool{}
		for _, obj := range pass.TypesInfo.Uses {
			if fn, ok := obj.(*types.Func); ok && !seen[fn.Origin()] {
				seen[fn.Origin()] = true
				for _, kind := range pass.Analyzer.FactTypes {
					if fact, ok := f[factKey{nameOf(fn), reflect.TypeOf(kind)}]; ok {
						all = append(all, analysis.ObjectFact{Object: fn.Origin(), Fact: fact})
					}
				}
			}
		}
		return all
	}
}

func nameOf(obj types.Object) string {
	if fn, ok := obj.(*types.Func); ok {
		return fn.Origin().FullName()
	}
	return obj.String()
}
