package launch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/refleak/refleak/cmd/refleak/internal/build/gocmd"
)

// A Scope chooses the packages whose counts are instrumented. It is a
// flag.Value, and its zero value means "main,direct".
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

// choose returns the import paths in scope.
func (s Scope) choose(all []*gocmd.Package) (map[string]bool, error) {
	if len(s) == 0 || strings.ContainsAny(s[0][:1], "+-") {
		s = slices.Concat(Scope{"main", "direct"}, s)
	}
	chosen := map[string]bool{}
	for _, item := range s {
		pattern := strings.TrimLeft(item, "+-")
		matches, isWord := scopeWord(pattern, all)
		if !isWord {
			matches = gocmd.Matcher(pattern)
		}
		matched := false
		for _, p := range all {
			if canInstrument(p) && matches(p) {
				chosen[p.ImportPath], matched = item[0] != '-', true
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

// directModules goes by imports, since go.mod's "indirect" comments may be out of date.
func directModules(all []*gocmd.Package) map[string]bool {
	main, modules, direct := mainModules(all), map[string]string{}, map[string]bool{}
	for _, p := range all {
		modules[p.ImportPath] = moduleOf(p)
	}
	for _, p := range all {
		if p.Standard || !main[moduleOf(p)] {
			continue
		}
		for _, path := range p.Imports {
			direct[modules[path]] = !main[modules[path]]
		}
	}
	return direct
}
