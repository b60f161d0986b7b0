package launch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/refleak/refleak/cmd/refleak/internal/build/gocmd"
	"github.com/refleak/refleak/cmd/refleak/internal/build/toolexec"
)

// A Scope chooses the packages whose counts are instrumented. It is a
// flag.Value, and its zero value means all of them, each as near as it is.
type Scope []string

func (s *Scope) String() string { return strings.Join(*s, ",") }

// Set adds a comma-separated list of patterns.
func (s *Scope) Set(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		if strings.TrimLeft(item, "+-") == "" {
			return errors.New("want main, direct, all, none or a package pattern, with + or - in front to change the default")
		}
		*s = append(*s, item)
	}
	return nil
}

// choose returns the nearness of each package, by import path.
func (s Scope) choose(all []*gocmd.Package) (toolexec.Scope, error) {
	chosen := toolexec.Scope{}
	if len(s) == 0 || strings.ContainsAny(s[0][:1], "+-") {
		s = slices.Concat(Scope{"main", "direct"}, s)
		for _, p := range all {
			if canInstrument(p) {
				chosen[p.ImportPath] = toolexec.Far
			}
		}
	}
	main, imported := mainModules(all), importedByMain(all)
	for _, item := range s {
		pattern := strings.TrimLeft(item, "+-")
		matches, isWord := scopeWord(pattern, all)
		if !isWord {
			matches = gocmd.Matcher(pattern)
		}
		matched := false
		for _, p := range all {
			if !canInstrument(p) || !matches(p) {
				continue
			}
			switch matched = true; {
			case item[0] == '-':
				chosen[p.ImportPath] = toolexec.Excluded
			case main[moduleOf(p)]:
				chosen[p.ImportPath] = toolexec.Own
			case imported[p.ImportPath]:
				chosen[p.ImportPath] = toolexec.Imported
			default:
				chosen[p.ImportPath] = toolexec.Near
			}
		}
		if !matched && !isWord && item[0] != '-' {
			return nil, fmt.Errorf("-track: %s matches no package in this build, outside the standard library", pattern)
		}
	}
	return chosen, nil
}

// canInstrument rules out the packages that the tracker is made of.
func canInstrument(p *gocmd.Package) bool {
	return !p.Standard && !p.IsTestOnly() && (moduleOf(p) != ownModule || p.Name == "main")
}

func scopeWord(word string, all []*gocmd.Package) (matches func(*gocmd.Package) bool, ok bool) {
	switch word {
	case "none":
		return func(*gocmd.Package) bool { return false }, true
	case "all":
		return func(*gocmd.Package) bool { return true }, true
	case "main":
		main := mainModules(all)
		return func(p *gocmd.Package) bool { return main[moduleOf(p)] }, true
	case "direct":
		direct := directModules(all)
		return func(p *gocmd.Package) bool { return direct[moduleOf(p)] }, true
	}
	return nil, false
}

func moduleOf(p *gocmd.Package) string {
	if p.Module == nil {
		return ""
	}
	return p.Module.Path
}

// mainModules are those being worked on, and those of the packages on the command line.
func mainModules(all []*gocmd.Package) map[string]bool {
	main := map[string]bool{}
	for _, p := range all {
		if !p.Standard && (!p.DepOnly || p.Module != nil && p.Module.Main) {
			main[moduleOf(p)] = true
		}
	}
	return main
}

// importedByMain returns the import paths that the packages of the main modules import.
func importedByMain(all []*gocmd.Package) map[string]bool {
	main, imported := mainModules(all), map[string]bool{}
	for _, p := range all {
		for _, path := range p.Imports {
			imported[path] = imported[path] || !p.Standard && main[moduleOf(p)]
		}
	}
	return imported
}

// directModules goes by imports, since go.mod's "indirect" comments may be out of date.
func directModules(all []*gocmd.Package) map[string]bool {
	main, imported, direct := mainModules(all), importedByMain(all), map[string]bool{}
	for _, p := range all {
		if imported[p.ImportPath] && !main[moduleOf(p)] {
			direct[moduleOf(p)] = true
		}
	}
	return direct
}
