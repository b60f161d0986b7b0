package gocmd

import (
	"go/build"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Matcher returns a test for the package pattern, as go help packages
// describes it. A relative pattern starts at the current folder.
func Matcher(pattern string) func(*Package) bool {
	switch {
	case pattern == "all":
		return func(*Package) bool { return true }
	case pattern == "std":
		return func(p *Package) bool { return p.Standard }
	case pattern == "work":
		return func(p *Package) bool { return p.Module != nil && p.Module.Main }
	case build.IsLocalImport(pattern):
		dir, _ := filepath.Abs(pattern) // without a current folder, go list has failed already
		re := wildcard(filepath.ToSlash(dir))
		return func(p *Package) bool { return re.MatchString(filepath.ToSlash(p.Dir)) }
	}
	re := wildcard(pattern)
	return func(p *Package) bool { return re.MatchString(p.Path()) }
}

func wildcard(pattern string) *regexp.Regexp {
	pattern, tree := strings.CutSuffix(strings.ToValidUTF8(pattern, "?"), "/...")
	expr := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\.\.\.`, ".*")
	if tree {
		expr += "(/.*)?"
	}
	return regexp.MustCompile("^" + expr + "$")
}

// perPackage returns the arguments that a per-package flag, such as gcflags, gives to each package.
func (fs Flags) perPackage(name string) func(*Package) string {
	type rule struct {
		matches func(*Package) bool
		args    string
	}
	var rules []rule
	for _, f := range fs.Only(name) {
		value := strings.TrimSpace(f.Value)
		if value == "" || value[0] == '-' {
			rules = append(rules, rule{func(p *Package) bool { return !p.DepOnly }, value})
		} else if pattern, args, ok := strings.Cut(value, "="); ok {
			rules = append(rules, rule{Matcher(strings.TrimSpace(pattern)), args})
		}
	}
	return func(p *Package) string {
		for _, r := range slices.Backward(rules) {
			if r.matches(p) {
				return r.args
			}
		}
		return ""
	}
}

// Extend returns the flags that, placed after fs, add arg to what the
// per-package flag name gives the chosen packages, and change nothing for the
// rest of all. The go command uses only the last value that matches a package.
// There is one flag a module and one for each exception, since Windows allows
// only short command lines.
func (fs Flags) Extend(name, arg string, all []*Package, chosen func(*Package) bool) Flags {
	var modules []string
	for _, p := range all {
		if p.Module != nil && chosen(p) && !slices.Contains(modules, p.Module.Path) {
			modules = append(modules, p.Module.Path)
		}
	}
	var extended Flags
	for _, module := range modules {
		extended = append(extended, Flag{name, module + "/...=" + arg})
	}
	given := fs.perPackage(name)
	for _, p := range all {
		if p.IsTestOnly() {
			continue // it gets the flags of the package that it is made from
		}
		want := given(p)
		got := want
		if slices.ContainsFunc(modules, func(m string) bool { return p.ImportPath == m || strings.HasPrefix(p.ImportPath, m+"/") }) {
			got = arg
		}
		if chosen(p) {
			want = strings.TrimSpace(want + " " + arg)
		}
		if want != got {
			extended = append(extended, Flag{name, p.ImportPath + "=" + want})
		}
	}
	return extended
}
