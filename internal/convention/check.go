package convention

import (
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// checkRules reports the rules of conventions files that do not fit the package, or the exported
// symbols of a package that it imports. Built-in rules are exempt: they span library versions.
// Elsewhere tells whether a name may be declared in a file that this build leaves out.
func (s *Set) checkRules(elsewhere func(name string) bool) {
	positions := make(map[*file]*token.File)
	for _, pkg := range append([]*types.Package{s.pkg.Types}, s.pkg.Types.Imports()...) {
		for _, m := range s.mistakes(pkg, false) {
			names := strings.Split(m.symbol, ".")
			if pkg == s.pkg.Types && elsewhere(names[len(names)-1]) || pkg != s.pkg.Types && !token.IsExported(names[0]) {
				continue
			}
			f := m.rule.file
			if positions[f] == nil {
				positions[f] = s.pkg.Fset.AddFile(f.name, -1, len(f.content))
				positions[f].SetLinesForContent(f.content)
			}
			s.problem(positions[f].LineStart(m.rule.line), categoryConventions, pkg.Path()+"."+m.symbol, m.err)
		}
	}
}

// BuiltinMistakes returns the built-in rules that name something which the package lacks.
// It lets tests hold the tables against the libraries that they describe.
func (s *Set) BuiltinMistakes() error {
	var errs []error
	for _, m := range s.mistakes(s.pkg.Types, true) {
		errs = append(errs, fmt.Errorf("%s: %s: %w", m.rule.origin(), m.symbol, m.err))
	}
	return errors.Join(errs...)
}

type mistake struct {
	rule   *rule
	symbol string
	err    error
}

// mistakes checks the rules that name one package and one symbol: a pattern may match nothing.
func (s *Set) mistakes(pkg *types.Package, builtin bool) []mistake {
	var found []mistake
	check := func(rules []*rule, fit func(*types.Package, string, *rule) error) {
		for _, r := range rules {
			for _, symbol := range r.names {
				if isPattern(symbol) {
					continue
				}
				if err := fit(pkg, symbol, r); err != nil {
					found = append(found, mistake{r, symbol, err})
				}
			}
		}
	}
	for _, sec := range s.table.sections {
		exact := !slices.ContainsFunc(sec.packages, func(p packagePattern) bool { return p.tree || p.path != sec.packages[0].path })
		if sec.file.builtin == builtin && exact && sec.covers(pkg.Path()) {
			check(sec.types, s.checkType)
			check(sec.funcs, s.checkFunc)
		}
	}
	return found
}

func findType(pkg *types.Package, name string) (*types.Named, error) {
	obj, ok := pkg.Scope().Lookup(name).(*types.TypeName)
	if !ok {
		return nil, fmt.Errorf("the package has no type %s", name)
	}
	named, ok := obj.Type().(*types.Named)
	if !ok {
		return nil, fmt.Errorf("%s is an alias: write the rule for %s", name, types.Unalias(obj.Type()))
	}
	return named, nil
}

func (s *Set) checkType(pkg *types.Package, name string, r *rule) error {
	named, err := findType(pkg, name)
	if err == nil {
		_, err = applyClauses(named, s.known[keyOf(named)], r.clauses, "")
	}
	return err
}

func (s *Set) checkFunc(pkg *types.Package, symbol string, r *rule) error {
	typeName, method, isMethod := strings.Cut(symbol, ".")
	fn, _ := pkg.Scope().Lookup(symbol).(*types.Func)
	if typeName == "C" && pkg.Scope().Lookup("C") == nil {
		if fn = cFunction(pkg, method); fn == nil && pkg != s.pkg.Types {
			return nil // only the package itself shows what it calls
		} else if fn == nil {
			return fmt.Errorf("the package does not call %s", symbol)
		}
	} else if isMethod {
		named, err := findType(pkg, typeName)
		if err != nil {
			return err
		}
		if fn = methodOf(named, method); fn == nil {
			return fmt.Errorf("%s has no method %s", typeName, method)
		}
		if SymbolOf(fn) != symbol {
			return fmt.Errorf("the method is promoted: write the rule for %s in package %s", SymbolOf(fn), fn.Pkg().Path())
		}
	}
	if fn == nil {
		return fmt.Errorf("the package has no function %s", symbol)
	}
	f, err := bindFunc(fn.Signature(), r.clauses, "")
	if err == nil && !r.file.builtin {
		err = s.Pairs(nil).futile(fn, f)
	}
	return err
}
