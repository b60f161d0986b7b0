package toolexec

import (
	"go/token"
	"slices"
	"strings"
)

// A Nearness is how much a package is the user's concern.
type Nearness uint8

const (
	// Excluded packages are not instrumented.
	Excluded Nearness = iota
	// Far ones are of modules that only dependencies import. What they do with their own counts, among themselves, is their affair.
	Far
	// Near ones are of the modules that the main modules import, or have been asked for.
	Near
	// Imported ones are those of them that a main module's packages import.
	Imported
	// Own ones are of a main module.
	Own
)

// A Scope has the nearness of each package, by import path.
type Scope map[string]Nearness

// Of returns that of a package, or of its external tests.
func (s Scope) Of(path string) Nearness { return s[s.subject(path)] }

// subject returns the package that an external test is of, and any other package itself. A folder too may be named e2e_test.
func (s Scope) subject(path string) string {
	if _, isPackage := s[path]; isPackage {
		return path
	}
	return strings.TrimSuffix(path, "_test")
}

// Gaps says what could not be instrumented. A type that the main module's code cannot name is
// only worth a note, and not even that if it does not import the package.
func (s Scope) Gaps(programs ...Program) (unchecked, notes []string) {
	for _, program := range programs {
		for _, p := range program.Packages {
			for _, gap := range p.Gaps {
				text := strings.TrimSuffix(p.Path+"."+gap.Type, ".") + " " +
					strings.Replace(gap.Why, "refleak.conventions", `refleak.conventions under "package `+p.Path+`"`, 1)
				switch n := s.Of(p.Path); {
				case gap.Type == "", n == Own, n == Imported && token.IsExported(gap.Type):
					unchecked = append(unchecked, text)
				case n == Imported:
					notes = append(notes, text)
				}
			}
		}
	}
	slices.Sort(unchecked)
	slices.Sort(notes)
	return slices.Compact(unchecked), slices.Compact(notes)
}

// UsesPools reports whether a package that is not far calls a sync.Pool.
func (s Scope) UsesPools(programs ...Program) bool {
	isNear := func(p Package) bool { return p.UsesPools && s.Of(p.Path) > Far }
	return slices.ContainsFunc(programs, func(p Program) bool { return slices.ContainsFunc(p.Packages, isNear) })
}
