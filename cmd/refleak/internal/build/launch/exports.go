package launch

import (
	"fmt"
	"slices"

	"github.com/refleak/refleak/cmd/refleak/internal/build/gocmd"
)

var compiledArgs = []string{"-json=CompiledGoFiles,ImportMap", "-e", "-export", "-compiled"}

// Compiled lists the build's packages with their files and export data. It asks
// with the build's own flags, so once that is over, nothing is compiled again.
func (s *Session) Compiled() ([]*gocmd.Package, error) {
	flags := s.invocation.Flags.Only(slices.Concat(graphFlags, compileFlags)...)
	args := slices.Concat(gocmd.ListArgs()[1:], compiledArgs, []string{
		fmt.Sprint("-test=", slices.ContainsFunc(s.packages, (*gocmd.Package).IsTestMain)),
	}, s.invocation.Packages)
	return gocmd.List(s.goCommand("list", flags, args...))
}

// Overlay returns the files that the build has read in place of others.
func (s *Session) Overlay() map[string]string {
	files, _ := s.given.Overlay() // the go command has read it already
	return files
}
