package launch

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/mod/module"

	"github.com/refleak/refleak/cmd/refleak/internal/build/gocmd"
	"github.com/refleak/refleak/internal/convention/naming"
	"github.com/refleak/refleak/internal/rt/report"
)

// SourceOf is Session.Compiled for a program that was built earlier, perhaps elsewhere.
// A report may come from anywhere, so it looks only in the module of the current folder.
func SourceOf(program string, b *report.Build) ([]*gocmd.Package, error) {
	pattern := program
	if program == "command-line-arguments" {
		pattern = "."
	} else if err := module.CheckImportPath(program); err != nil {
		return nil, err
	}
	if _, err := gocmd.ReadEnv(); err != nil {
		return nil, err
	}
	list := func(args ...string) ([]*gocmd.Package, error) {
		cmd := exec.Command("go", slices.Concat(gocmd.ListArgs(), []string{"-e", "-pgo=off", "-tags=" + b.Tags}, args, []string{"--", pattern})...)
		cmd.Env = append(cmd.Environ(), "GOOS="+b.GOOS, "GOARCH="+b.GOARCH)
		return gocmd.List(cmd)
	}
	named, err := list("-deps=false")
	if err != nil || len(named) != 1 || named[0].Name != "main" {
		return nil, fmt.Errorf("%s is not to be found from this folder", program)
	}
	return list(compiledArgs...)
}

// sourceSums returns a report.Build's Sources.
func sourceSums(packages []*gocmd.Package) map[string]uint32 {
	sums := map[string]uint32{}
	for _, p := range packages {
		if p.Module != nil && p.Module.Main {
			sums[p.Path()] = SourceSum(p)
		}
	}
	return sums
}

// SourceSum returns a checksum of the Go files in p's folder, but for tests. Line endings make no difference.
func SourceSum(p *gocmd.Package) (sum uint32) {
	entries, _ := os.ReadDir(p.Dir) // what cannot be read counts as changed
	for _, e := range entries {
		if name := e.Name(); filepath.Ext(name) == ".go" && !naming.TestFile(name) {
			text, _ := os.ReadFile(filepath.Join(p.Dir, name))
			sum = crc32.Update(sum, crc32.IEEETable, bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
		}
	}
	return sum
}
