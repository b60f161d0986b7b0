// Package launch builds and runs a program or its tests with tracking on.
package launch

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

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
	ledger       toolexec.Ledger
}

// graphFlags are those that change which packages a build has.
var graphFlags = []string{"asan", "mod", "modfile", "msan", "overlay", "race"}

// Prepare plans the build of the invocation's packages, or of their tests.
func Prepare(invocation *gocmd.Invocation, scope Scope, tests bool) (_ *Session, err error) {
	// Listing takes longest, so it starts on the guess that no go.env file sets GOFLAGS.
	guess := os.Getenv("GOFLAGS")
	listed := inBackground(func() ([]*gocmd.Package, error) { return list(invocation, guess, tests) })
	identified := inBackground(identify)

	s := &Session{invocation: invocation}
	if s.env, err = gocmd.ReadEnv(); err != nil {
		return nil, err
	}
	if s.env["GOFLAGS"] != guess {
		listed = inBackground(func() ([]*gocmd.Package, error) { return list(invocation, s.env["GOFLAGS"], tests) })
	}
	if s.given, s.added, err = flagsOf(invocation, s.env["GOFLAGS"]); err != nil {
		return nil, err
	}
	flags := slices.Concat(s.given, s.added).Only(compileFlags...)
	if _, ok := s.given.Last("coverpkg"); ok {
		packages, _ := listed() // the error is dealt with below
		flags = append(flags, standardCoverage(s.given, packages)...)
	}
	private, trackerErr := buildTracker(s.env, flags)
	self, selfErr := identified()
	s.packages, err = listed()
	if err = cmp.Or(err, trackerErr, selfErr); err != nil {
		return nil, err
	}

	if s.dir, err = os.MkdirTemp("", "refleak-"); err != nil {
		return nil, err
	}
	if s.dir, err = filepath.Abs(s.dir); err == nil {
		s.mailbox, s.ledger = handoff.Mailbox(s.dir), toolexec.Ledger(filepath.Join(s.dir, "ledger"))
		err = s.instrument(scope, self, private)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// inBackground starts f, and returns a function that waits for its results.
func inBackground[T any](f func() (T, error)) func() (T, error) {
	f = sync.OnceValues(f)
	go f() //nolint:errcheck // the caller gets the error
	return f
}

// flagsOf returns the user's flags, those of GOFLAGS first, and the ones that every build adds.
func flagsOf(invocation *gocmd.Invocation, goflags string) (given, added gocmd.Flags, err error) {
	given, err = gocmd.ParseGOFLAGS(goflags)
	given = append(given, invocation.Flags...)
	// A profile would make the program's standard library differ from the tracker's.
	return given, gocmd.Flags{given.Tags("refleak", handoff.Tag), {Name: "pgo", Value: "off"}}, err
}

func list(invocation *gocmd.Invocation, goflags string, tests bool) ([]*gocmd.Package, error) {
	given, added, err := flagsOf(invocation, goflags)
	if err != nil {
		return nil, err
	}
	args := slices.Concat(gocmd.ListArgs(), given.Only(graphFlags...).Args(), added.Args(), []string{fmt.Sprint("-test=", tests)})
	return gocmd.List(exec.Command("go", append(args, invocation.Packages...)...))
}

// Close removes the session's files.
func (s *Session) Close() { _ = os.RemoveAll(s.dir) }

// Messages returns what the programs have handed over.
func (s *Session) Messages() ([]handoff.Message, error) { return s.mailbox.Messages() }

// TrimmedDirs returns the folder of each package by import path, if -trimpath has left it out of stacks.
func (s *Session) TrimmedDirs() map[string]string {
	dirs := map[string]string{}
	if trimmed, _ := s.given.Last("trimpath"); trimmed != "" {
		for _, p := range s.packages {
			dirs[p.Path()] = filepath.ToSlash(p.Dir)
		}
	}
	return dirs
}

// goCommand returns a go command with the user's flags and ours.
func (s *Session) goCommand(verb string, flags gocmd.Flags, args ...string) *exec.Cmd {
	return exec.Command("go", slices.Concat([]string{verb}, flags.Args(), s.added.Args(), args)...)
}
