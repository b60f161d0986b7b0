package convention

import (
	"bytes"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"
)

// Analyzer computes a package's [*Set]. It reports nothing itself: see [Set.Problems].
var Analyzer = &analysis.Analyzer{
	Name:       "refleakconventions",
	Doc:        "find the types that count references, and the declared rules for calls",
	Run:        run,
	ResultType: reflect.TypeFor[*Set](),
	FactTypes:  []analysis.Fact{new(typesFact), new(funcFact)},
}

// A typesFact repeats the types of the package's dependencies, because a package's
// facts reach only its direct importers.
type typesFact struct{ Types []*Type }

// A funcFact is a rule that the function's own module declares.
type funcFact struct{ Func Func }

func (*typesFact) AFact() {}
func (*funcFact) AFact()  {}

func run(pass *analysis.Pass) (any, error) {
	table, err := Load(packageDir(pass))
	if err != nil {
		return nil, err
	}
	var imported []*Type
	for _, pkg := range pass.Pkg.Imports() {
		var fact typesFact
		pass.ImportPackageFact(pkg, &fact)
		imported = append(imported, fact.Types...)
	}
	set := table.Infer(Package{pass.Fset, pass.Files, pass.Pkg, pass.TypesInfo}, imported)
	if exported := set.Exported(); len(exported) > 0 {
		pass.ExportPackageFact(&typesFact{exported})
	}
	if table.hasUserRules() {
		set.adoptUserRules()
		set.checkRules(func(name string) bool {
			return slices.ContainsFunc(pass.IgnoredFiles, func(file string) bool {
				content, err := pass.ReadFile(file)
				return err == nil && bytes.Contains(content, []byte(name))
			})
		})
	}
	for fn, f := range set.directed {
		pass.ExportObjectFact(fn, &funcFact{f})
	}
	for _, fact := range pass.AllObjectFacts() {
		if f, ok := fact.Fact.(*funcFact); ok {
			set.directed[fact.Object.(*types.Func)] = f.Func
		}
	}
	set.checkPairDirectives()
	return set, nil
}

// adoptUserRules treats the conventions file's rules for this package's functions as directives,
// so that they reach importers in other modules.
func (s *Set) adoptUserRules() {
	rules := s.rulesOf(s.pkg.Types).funcs
	if len(rules) == 0 {
		return
	}
	for _, obj := range s.pkg.Info.Defs {
		if fn, ok := obj.(*types.Func); ok {
			if r := findRule(rules, SymbolOf(fn), anyRule); r != nil && !r.file.builtin {
				s.directed[fn], _ = bindFunc(fn.Signature(), r.clauses, r.origin()) // checkRules reports the mistakes
			}
		}
	}
}

// packageDir returns the folder of the package's source. The package clause of a file that cgo
// has rewritten elsewhere still names its original.
func packageDir(pass *analysis.Pass) string {
	dir := "."
	for _, f := range pass.Files {
		dir = filepath.Dir(pass.Fset.Position(f.Package).Filename)
		if ModuleRoot(dir) != "" {
			break
		}
	}
	return dir
}
