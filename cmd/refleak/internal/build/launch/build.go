package launch

import (
	"errors"
	"os"
	"slices"

	"github.com/refleak/refleak/cmd/refleak/internal/build/gocmd"
)

// Build runs go build.
func (s *Session) Build() error {
	if !slices.ContainsFunc(s.packages, func(p *gocmd.Package) bool { return !p.DepOnly && p.Name == "main" }) {
		return errors.New("no main package among those named, and only a program can be tracked")
	}
	return s.build(s.invocation.Flags)
}

func (s *Session) build(flags gocmd.Flags) error {
	build := s.goCommand("build", flags, s.invocation.Packages...)
	build.Stdout, build.Stderr = os.Stdout, os.Stderr
	status, err := s.supervise(build)
	if err == nil && status != 0 {
		return errBuild
	}
	return err
}
