package gocmd

import (
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// perPackage is the values of a flag, such as gcflags, that may differ between packages.
type perPackage []rule

type rule struct {
	matches func(*Package) bool
	args    string
}

func (rules *perPackage) add(value string) {
	value = strings.TrimSpace(value)
	if value == "" || value[0] == '-' {
		*rules = append(*rules, rule{func(p *Package) bool { return !p.DepOnly }, value})
	} else if pattern, args, ok := strings.Cut(value, "="); ok {
		*rules = append(*rules, rule{Matcher(strings.TrimSpace(pattern)), args})
	}
}

// argsFor returns the last value that matches p, which is the only one that the go command uses.
func (rules perPackage) argsFor(p *Package) string {
	for _, r := range slices.Backward(rules) {
		if r.matches(p) {
			return r.args
		}
	}
	return ""
}

func (fs Flags) perPackage(name string) (rules perPackage) {
	for _, f := range fs.Only(name) {
		rules.add(f.Value)
	}
	return rules
}

// Extend returns the flags that, placed after fs, add what extra returns
// for each of all to what the per-package flag name gives it. There is one flag a module and one for each exception, since
// Windows allows only short command lines.
func (fs Flags) Extend(name string, env Env, all []*Package, extra func(*Package) string) (extended Flags) {
	given, rules := fs.perPackage(name), fs.perPackage(name)
	want := func(p *Package) string {
		if arg := extra(p); arg != "" {
			return strings.TrimSpace(given.argsFor(p) + " " + arg)
		}
		return given.argsFor(p)
	}
	set := func(pattern, args string) {
		extended = append(extended, Flag{name, pattern + "=" + args})
		rules.add(pattern + "=" + args)
	}
	cwd, _ := os.Getwd() // without it, patterns are import paths
	var folderless map[string]bool
	if !env.isBefore("go1.27") { // which does not know the folder of a package that only tests import, when it matches patterns
		folderless = onlyForTests(all)
	}
	pattern := func(p *Package, path, dir string) string {
		if p.Module == nil && !p.Standard || p.Module != nil && folderless[p.Module.Path] {
			return path
		}
		return patternFor(path, dir, cwd)
	}
	// A test's variant gets the flags of the package that it is made from.
	all = slices.DeleteFunc(slices.Clone(all), (*Package).IsTestOnly)
	done := map[string]bool{}
	for _, p := range all {
		if p.Module != nil && extra(p) != "" && !done[p.Module.Path] && p.ImportPath != commandLineFiles {
			done[p.Module.Path] = true
			// Module.Dir is not set for a vendored module.
			root := strings.TrimSuffix(p.Dir, filepath.FromSlash(strings.TrimPrefix(p.ImportPath, p.Module.Path)))
			set(pattern(p, p.Module.Path, root)+"/...", want(p))
		}
	}
	for _, p := range all {
		if args := want(p); args != rules.argsFor(p) {
			set(pattern(p, p.ImportPath, p.Dir), args)
		}
	}
	return extended
}

// onlyForTests returns the paths of the modules with a package that only tests import.
func onlyForTests(all []*Package) map[string]bool {
	needed := Imported(all, func(p *Package) bool { return !p.DepOnly && !p.IsTestOnly() })
	modules := map[string]bool{}
	for _, p := range all {
		if p.Module != nil && p.DepOnly && !needed[p.Path()] {
			modules[p.Module.Path] = true
		}
	}
	return modules
}

// commandLineFiles is the import path of a package that was given as a list of
// files. It may share its folder with another.
const commandLineFiles = "command-line-arguments"

// patternFor names a package by its folder where it can. Go 1.26 compiles
// any other pattern anew for each package of each test, which can take seconds.
func patternFor(path, dir, cwd string) string {
	relative, err := filepath.Rel(cwd, dir)
	relative = filepath.ToSlash(relative)
	if err != nil || path == commandLineFiles || strings.Contains(relative, "...") || strings.Contains(relative, "=") || strings.HasSuffix(relative, " ") {
		return path
	}
	if build.IsLocalImport(relative) {
		return relative
	}
	return "./" + relative
}
