package convention

import (
	"fmt"
	"go/types"
	"path"
	"slices"
	"strings"
)

// A Table holds declared rules: those of conventions files, then the built-in ones. It is immutable.
type Table struct {
	sections []*section
	dir      string // that it was loaded for
}

// A section is the rules under one "package" line.
type section struct {
	file     *file
	packages []packagePattern
	types    []*rule
	funcs    []*rule
}

// A file is the source of some sections.
type file struct {
	name    string
	content []byte
	builtin bool
}

// A rule is one "type" or "func" line.
type rule struct {
	file    *file
	line    int
	names   []string // each may hold * wildcards
	clauses []clause
}

func (r *rule) origin() string {
	if r.file.builtin {
		return fmt.Sprintf("built-in %s:%d", r.file.name, r.line)
	}
	return fmt.Sprintf("%s:%d", FileName, r.line)
}

func uncounted(clauses []clause) bool {
	return slices.ContainsFunc(clauses, func(c clause) bool { return c.verb == uncountedWord })
}

// A packagePattern is an import path, which "/..." may end. With a module, it is relative
// to that module, whatever its major version.
type packagePattern struct {
	module string
	path   string
	tree   bool
}

func (p packagePattern) matches(importPath string) bool {
	if p.module != "" {
		rest, ok := strings.CutPrefix(importPath, p.module)
		if !ok {
			return false
		}
		if p.matchesPath(rest) {
			return true
		}
		version, ok := strings.CutPrefix(rest, "/v")
		importPath = strings.TrimLeft(version, "0123456789")
		if !ok || importPath == version {
			return false
		}
	}
	return p.matchesPath(importPath)
}

func (p packagePattern) matchesPath(importPath string) bool {
	rest, ok := strings.CutPrefix(importPath, p.path)
	return ok && (rest == "" || p.tree && rest[0] == '/')
}

func (s *section) covers(importPath string) bool {
	return slices.ContainsFunc(s.packages, func(p packagePattern) bool { return p.matches(importPath) })
}

// packageRules are the rules that cover one package, strongest first.
type packageRules struct {
	types []*rule
	funcs []*rule
}

// rulesFor returns the rules for a package. If that is a copy of the package original, which may be "", it has those too.
func (t *Table) rulesFor(pkg, original string) packageRules {
	if pkg == "command-line-arguments" { // the go command's name for a list of files
		pkg = importPath(t.dir)
	}
	var rules packageRules
	for _, s := range t.sections {
		if s.covers(pkg) || s.file.builtin && s.covers(original) {
			rules.types = append(rules.types, s.types...)
			rules.funcs = append(rules.funcs, s.funcs...)
		}
	}
	return rules
}

// findRule returns the rule for a symbol. A user's rule beats a built-in one; then an exact name
// beats a pattern, which must also fit; then the first wins.
func findRule(rules []*rule, symbol string, fits func(*rule) bool) *rule {
	var byPattern *rule
	for _, r := range rules {
		if byPattern != nil && r.file != byPattern.file {
			break
		}
		if slices.Contains(r.names, symbol) {
			return r
		}
		if byPattern == nil && slices.ContainsFunc(r.names, func(p string) bool { return matchSymbol(p, symbol) }) && fits(r) {
			byPattern = r
		}
	}
	return byPattern
}

func isPattern(name string) bool { return strings.Contains(name, "*") }

// matchSymbol matches "Type.Method" part by part, so that a pattern for functions takes no methods.
func matchSymbol(pattern, symbol string) bool {
	if !isPattern(pattern) || strings.Contains(pattern, ".") != strings.Contains(symbol, ".") {
		return false
	}
	ok, _ := path.Match(pattern, symbol) // the parser lets no malformed pattern through
	return ok
}

// fitsType reports whether a type that a pattern matched has the shape that the rule describes:
// one of its release methods and, if it lists any, an acquire method without parameters.
// A method with parameters counts something other than its receiver.
func (r *rule) fitsType(named *types.Named) bool {
	var wantsAcquire, wantsRelease, acquires, releases bool
	for _, c := range r.clauses {
		for _, name := range c.args {
			method := methodOf(named, name)
			switch op := c.op(); {
			case op.acquires():
				wantsAcquire = true
				acquires = acquires || method != nil && method.Signature().Params().Len() == 0
			case op == Release:
				wantsRelease = true
				releases = releases || method != nil
			}
		}
	}
	return acquires == wantsAcquire && releases == wantsRelease
}

func (t *Table) hasUserRules() bool { return len(t.sections) > 0 && !t.sections[0].file.builtin }

// Declares reports whether a user's rule names a type or a function of the package. A nil Table has no rules.
func (t *Table) Declares(pkg string) bool {
	if t == nil {
		return false
	}
	rules := t.rulesFor(pkg, "")
	return slices.ContainsFunc(slices.Concat(rules.types, rules.funcs), func(r *rule) bool { return !r.file.builtin })
}

func anyRule(*rule) bool { return true }
