package gocmd

import (
	"go/build"
	"path/filepath"
	"regexp"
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
		matches := wildcard(filepath.ToSlash(dir))
		return func(p *Package) bool { return matches(filepath.ToSlash(p.Dir)) }
	}
	matches := wildcard(pattern)
	return func(p *Package) bool { return matches(p.Path()) }
}

func wildcard(pattern string) func(string) bool {
	if !strings.Contains(pattern, "...") {
		return func(name string) bool { return name == pattern }
	}
	pattern, tree := strings.CutSuffix(strings.ToValidUTF8(pattern, "?"), "/...")
	expr := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\.\.\.`, "(.*)")
	if tree {
		expr += "(/.*)?"
	}
	re := regexp.MustCompile("^" + expr + "$")
	return func(name string) bool {
		parts := re.FindStringSubmatch(name)
		return parts != nil && !strings.Contains("/"+strings.Join(parts[1:], " /"), "/vendor/") // which no wildcard enters
	}
}
