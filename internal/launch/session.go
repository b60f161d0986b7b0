// Package launch builds and runs a program or its tests with tracking on.
package launch

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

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

	var private tracker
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
		self, err = identify()
		return err
	})
	group.Go(func() (err error) {
		flags := slices.Concat(s.given, s.added).Only(compileFlags...)
		if patterns, ok := s.given.Last("coverpkg"); ok {
			<-listed
			flags = append(flags, s.standardCoverage(patterns)...)
		}
		private, err = buildTracker(s.env, flags)
		return err
	})
	if err := group.Wait(); err != nil {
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
