package convention

import (
	"go/types"
	"path"
	"slices"
	"strings"
)

// A Fork is a copy of a built-in library under another import path, to which the library's rules apply too:
//
//	Fork{Root: "github.com/sagernet/gvisor", Original: "gvisor.dev/gvisor"}
type Fork struct{ Root, Original string }

// leastForkNames is how many of a library's names it takes to know one of its packages again.
const leastForkNames = 5

// forkAt returns the fork that pkg shows itself to be part of, or the zero Fork. It takes the folder name
// of a library's package, and two thirds of the types and functions that the rules name in that.
func (t *Table) forkAt(pkg *types.Package) Fork {
	for _, s := range t.sections {
		for _, p := range s.packages {
			if !s.file.builtin || p.module == "" || p.path == "" || path.Base(p.path) != path.Base(pkg.Path()) || s.covers(pkg.Path()) || !s.describes(pkg) {
				continue
			}
			fork := Fork{pkg.Path(), p.module + p.path}
			for fork.Original != p.module && path.Base(fork.Root) == path.Base(fork.Original) {
				fork = Fork{path.Dir(fork.Root), path.Dir(fork.Original)}
			}
			return fork
		}
	}
	return Fork{}
}

// describes reports whether pkg declares most of what the section names.
func (s *section) describes(pkg *types.Package) bool {
	named, declared := 0, 0
	for _, r := range slices.Concat(s.types, s.funcs) {
		for _, name := range slices.DeleteFunc(slices.Clone(r.names), isPattern) {
			outer, method, isMethod := strings.Cut(name, ".")
			obj := pkg.Scope().Lookup(outer)
			if named++; obj != nil && (!isMethod || NamedOf(obj.Type()) != nil && methodOf(NamedOf(obj.Type()), method) != nil) {
				declared++
			}
		}
	}
	return declared >= leastForkNames && 3*declared >= 2*named
}

// original returns the import path that a package has in the library, if it lies in one of the forks, and else "".
func original(forks []Fork, importPath string) string {
	for _, f := range forks {
		if rest, ok := strings.CutPrefix(importPath+"/", f.Root+"/"); ok {
			return path.Join(f.Original, rest)
		}
	}
	return ""
}
