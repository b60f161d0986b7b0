package launch

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/refleak/refleak/cmd/refleak/internal/build/gocmd"
	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/settings"
)

const (
	ownModule = callstack.LibraryModule
	// privateModule is the path of the tracker that instrumented code reports
	// to. Being a copy, it fits whichever version of refleak the program
	// imports, and a program that imports none.
	privateModule = callstack.PrivateModule
	probePath     = privateModule + "/internal/rt/probe"
	servicePath   = privateModule + "/internal/rt/service"
	hookPath      = privateModule + "/internal/rt/hook"
)

// compileFlags are those that change how the standard library is compiled. The
// private tracker must be built against the same one as the program.
var compileFlags = strings.Fields("asan asmflags buildmode gcflags installsuffix linkshared msan pgo race tags toolexec trimpath")

// A tracker is the compiled form of the private tracker.
type tracker struct {
	// Archives has the packages that were asked for and their dependencies, by import path.
	Archives map[string]string
	// BuildID is that of the last of them.
	BuildID string
}

// buildTracker compiles packages of the private tracker, unless a recent run has.
func (s *Session) buildTracker(flags gocmd.Flags, paths ...string) (tracker, error) {
	env := s.env
	if !filepath.IsAbs(env["GOCACHE"]) { // or the tracker would be unpacked among the user's files
		return tracker{}, fmt.Errorf("this needs a build cache, but GOCACHE is %s", env["GOCACHE"])
	}
	dir, err := unpackTracker(filepath.Join(env["GOCACHE"], "refleak"))
	if err != nil {
		return tracker{}, fmt.Errorf("unpacking the tracker: %w", err)
	}
	memo := memoFor(dir, env, flags, paths...)
	if t, ok := memo.recall(); ok {
		return t, nil
	}
	if s.sanitizer != "" {
		if len(paths) == 1 { // and not again for what completes the tracker
			fmt.Fprintln(os.Stderr, "refleak: building the standard library for -sanitize; the first time takes a minute or two")
		}
		wrapper, err := s.trackerWrapper()
		if err != nil {
			return tracker{}, err
		}
		flags = append(flags, wrapper)
	}
	args := slices.Concat(gocmd.ListArgs(), flags.Args(), []string{"-export"}, paths)
	// The user's module may have chosen a toolchain that this one would not.
	cmd := exec.Command(filepath.Join(env["GOROOT"], "bin", "go"), args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOTOOLCHAIN=local", "GOWORK=off", "GO111MODULE=on", "GOFLAGS=-mod=readonly")
	packages, err := gocmd.List(cmd)
	if err != nil {
		return tracker{}, fmt.Errorf("building the tracker: %w", err)
	}
	t := tracker{Archives: map[string]string{}, BuildID: packages[len(packages)-1].BuildID}
	for _, p := range packages {
		if p.Export != "" {
			t.Archives[p.ImportPath] = p.Export
		}
	}
	if t.Archives["runtime/cgo"] == "" || t.Archives["net"] == "" { // or the C compiler and its flags would matter
		memo.keep(t)
	}
	return t, nil
}

// entry returns the package that the main package is to import. Only a program that may have to listen pays for net/http.
func (s *Session) entry() string {
	if s.options.Purpose == ToDeploy || settings.AsksForService() {
		return servicePath
	}
	return probePath
}

// completeTracker adds to package probe what else of the tracker this build needs. Its BuildID stays, and with it every package in the cache.
func (s *Session) completeTracker(t tracker, flags gocmd.Flags) (tracker, error) {
	paths := append(slices.Sorted(maps.Values(s.library.joined)), probePath, s.entry())
	if !slices.ContainsFunc(paths, func(path string) bool { return t.Archives[path] == "" }) {
		return t, nil
	}
	if !slices.ContainsFunc(s.packages, func(p *gocmd.Package) bool { return p.ImportPath == "net" }) {
		// The listener must not make a static binary need the C library.
		flags = append(slices.Clip(flags), flags.Tags("netgo"))
	}
	whole, err := s.buildTracker(flags, paths...)
	return tracker{whole.Archives, t.BuildID}, err
}

// standardCoverage returns the flags that cover the same standard packages as -coverpkg does, and nothing else.
func standardCoverage(given gocmd.Flags, packages []*gocmd.Package) gocmd.Flags {
	patterns, _ := given.Last("coverpkg")
	// What only the generated test main imports is never covered.
	used := gocmd.Imported(packages, func(p *gocmd.Package) bool { return !p.DepOnly && !p.IsTestMain() })
	var covered []string
	for pattern := range strings.SplitSeq(patterns, ",") {
		matches := gocmd.Matcher(pattern)
		for _, p := range packages {
			if p.Standard && used[p.ImportPath] && matches(p) {
				covered = append(covered, p.ImportPath)
			}
		}
	}
	if covered == nil {
		return nil
	}
	return append(given.Only("covermode"), gocmd.Flag{Name: "coverpkg", Value: strings.Join(covered, ",")})
}
