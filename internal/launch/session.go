// Package launch builds and runs a program or its tests with tracking on, and
// gathers their reports.
package launch

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/refleak/refleak/internal/convention"
	"github.com/refleak/refleak/internal/gocmd"
	"github.com/refleak/refleak/internal/handoff"
	"github.com/refleak/refleak/internal/toolexec"
)

// A Session is one build, and what runs from it.
type Session struct {
	invocation *gocmd.Invocation
	env        gocmd.Env
	// given has the user's flags, those of GOFLAGS first, and added has ours.
	given, added gocmd.Flags
	packages     []*gocmd.Package
	dir          string
	mailbox      handoff.Mailbox
}

// graphFlags are those that change which packages a build has.
var graphFlags = []string{"asan", "mod", "modfile", "msan", "overlay", "race"}

// Prepare plans the build of the invocation's packages, or of their tests.
func Prepare(invocation *gocmd.Invocation, scope Scope, tests bool) (_ *Session, err error) {
	s := &Session{invocation: invocation}
	if s.env, err = gocmd.ReadEnv(); err != nil {
		return nil, err
	}
	if s.given, err = s.env.Flags(); err != nil {
		return nil, err
	}
	s.given = append(s.given, invocation.Flags...)
	// A profile would make the program's standard library differ from the tracker's.
	s.added = gocmd.Flags{s.given.Tags("refleak", handoff.Tag), {Name: "pgo", Value: "off"}}

	var tracker []*gocmd.Package
	var self executable
	var group errgroup.Group
	listed := make(chan struct{})
	group.Go(func() (err error) {
		defer close(listed)
		args := slices.Concat(gocmd.ListArgs(), s.given.Only(graphFlags...).Args(), s.added.Args())
		s.packages, err = gocmd.List(exec.Command("go", slices.Concat(args, []string{fmt.Sprint("-test=", tests)}, invocation.Packages)...))
		return err
	})
	group.Go(func() (err error) {
		if self, err = identify(); err != nil {
			return err
		}
		flags := slices.Concat(s.given, s.added).Only(compileFlags...)
		if patterns, ok := s.given.Last("coverpkg"); ok {
			<-listed
			flags = append(flags, s.standardCoverage(patterns)...)
		}
		tracker, err = buildTracker(s.env, flags)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}

	if s.dir, err = os.MkdirTemp("", "refleak-"); err != nil {
		return nil, err
	}
	if s.dir, err = filepath.Abs(s.dir); err == nil {
		s.mailbox = handoff.Mailbox(s.dir)
		err = s.instrument(scope, self, tracker)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// standardCoverage returns the flags that cover the same standard packages as the patterns do, and nothing else.
func (s *Session) standardCoverage(patterns string) gocmd.Flags {
	// What only the generated test main imports is never covered.
	used := map[string]bool{}
	for _, p := range slices.Backward(s.packages) {
		if used[p.ImportPath] || !p.DepOnly && !p.IsTestMain() {
			for _, path := range p.Imports {
				used[path] = true
			}
		}
	}
	var covered []string
	for pattern := range strings.SplitSeq(patterns, ",") {
		matches := gocmd.Matcher(pattern)
		for _, p := range s.packages {
			if p.Standard && used[p.ImportPath] && matches(p) {
				covered = append(covered, p.ImportPath)
			}
		}
	}
	if covered == nil {
		return nil
	}
	return append(s.given.Only("covermode"), gocmd.Flag{Name: "coverpkg", Value: strings.Join(covered, ",")})
}

// Close removes the session's files.
func (s *Session) Close() { _ = os.RemoveAll(s.dir) }

// instrument adds the flags that send the packages in scope through the rewriter.
func (s *Session) instrument(scope Scope, self executable, tracker []*gocmd.Package) error {
	chosen, err := scope.choose(s.packages)
	if err != nil {
		return err
	}
	plan := toolexec.Plan{Probe: probePath, Archives: map[string]string{}}
	for _, p := range tracker {
		if p.Export != "" {
			plan.Archives[p.ImportPath] = p.Export
		}
	}
	next, _ := s.given.Last("toolexec")
	if plan.Next, err = gocmd.Split(next); err != nil {
		return fmt.Errorf("-toolexec: %w", err)
	}
	key := sha256.New()
	fmt.Fprintln(key, self.sum, tracker[len(tracker)-1].BuildID)
	if plan.Conventions, err = s.conventions(chosen, key); err != nil {
		return err
	}
	wrapper, err := plan.Flag(self.path, s.dir)
	marker := toolexec.Marker(fmt.Sprintf("%.12x", key.Sum(nil)))
	s.added = append(s.added, wrapper)
	s.added = append(s.added, s.given.Extend("gcflags", marker, s.packages, func(p *gocmd.Package) bool { return chosen[p.ImportPath] })...)
	return err
}

// conventions checks the conventions files that apply, adds their content to
// key, and returns those of each chosen package's own module.
func (s *Session) conventions(chosen map[string]bool, key io.Writer) (map[string][]string, error) {
	byDir, byPackage := map[string][]string{}, map[string][]string{}
	load := func(dir string) ([]string, error) {
		files, seen := byDir[dir]
		if seen {
			return files, nil
		}
		files = convention.Files(dir)
		byDir[dir] = files
		if len(files) == 0 {
			return nil, nil
		}
		_, err := convention.Load(dir)
		for _, name := range files {
			data, _ := os.ReadFile(name) // Load has said why not
			fmt.Fprintf(key, "%d %s", len(data), data)
		}
		return files, err
	}
	main, err := load(".")
	for _, p := range s.packages {
		if err == nil && chosen[p.ImportPath] {
			var own []string
			if p.Module != nil && p.Module.Dir != "" {
				own, err = load(p.Module.Dir)
			}
			own = slices.DeleteFunc(slices.Clone(own), func(name string) bool { return slices.Contains(main, name) })
			byPackage[p.ImportPath] = slices.Concat(main, own)
		}
	}
	return byPackage, err
}

type executable struct {
	path string
	sum  uint32
}

// identify sums up the running program, which has the rewriter in it. A
// cryptographic hash would take a tenth of the time of a small test.
func identify() (executable, error) {
	path, err := os.Executable()
	if err != nil {
		return executable{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return executable{}, err
	}
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, file)
	return executable{path, sum.Sum32()}, errors.Join(err, file.Close())
}

// goCommand returns a go command with the user's flags and ours.
func (s *Session) goCommand(verb string, flags gocmd.Flags, args ...string) *exec.Cmd {
	return exec.Command("go", slices.Concat([]string{verb}, flags.Args(), s.added.Args(), args)...)
}
