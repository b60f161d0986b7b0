// Package vet runs the analyzer through go vet, which brings the build's view of every package,
// parallelism and a cache. It is both ends of that: the driver, and the tool that go vet calls.
package vet

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/refleak/refleak/cmd/refleak/internal/build/gocmd"
	"github.com/refleak/refleak/internal/convention"
)

// A Job says what to analyse, from the current folder.
type Job struct {
	Packages   []string
	BuildFlags gocmd.Flags
	// AnalyzerFlags are the names of the analyzer's switches to turn on.
	AnalyzerFlags []string
	// Log receives what the go command prints on the side: downloads, or the output of -x.
	Log io.Writer
}

// A Result is what the analysis found in the job's packages.
type Result struct {
	Packages []string  // import paths
	Findings []Finding // by file and line

	editable map[string]bool // files that a fix may change
}

// A target is what go list says of a package to analyse.
type target struct {
	ImportPath   string
	Dir          string
	Module       *gocmd.Module
	GoFiles      []string
	TestGoFiles  []string
	XTestGoFiles []string
}

// Run analyses the job's packages, with their tests. It fails if any of them could not be analysed.
func (j Job) Run() (*Result, error) {
	if _, err := gocmd.ReadEnv(); err != nil { // the go command may be too old, or too new
		return nil, err
	}
	mains, _ := mainModules()
	for _, dir := range mains {
		if _, err := convention.Load(dir); err != nil {
			return nil, err
		}
	}
	targets, err := j.list()
	if err != nil {
		return nil, err
	}
	out, err := j.vet(conventionsIn(mains))
	if err != nil {
		return nil, err
	}
	result := &Result{editable: make(map[string]bool)}
	units := make(map[string]string)
	for _, t := range targets {
		result.Packages = append(result.Packages, t.ImportPath)
		units[t.ImportPath+"_test"+testMark] = t.ImportPath + "_test"
		if len(t.TestGoFiles) > 0 {
			units[t.ImportPath+testMark] = t.ImportPath
		} else {
			units[t.ImportPath] = t.ImportPath
		}
		for _, name := range slices.Concat(t.GoFiles, t.TestGoFiles, t.XTestGoFiles) {
			result.editable[filepath.Join(t.Dir, name)] = t.Module == nil || t.Module.Main
		}
	}
	result.Findings, err = decode(out, units)
	for i, f := range result.Findings {
		// The offsets of a fix in a file that cgo has rewritten are not those of the user's file.
		if _, asWritten := result.editable[f.File]; !asWritten {
			result.Findings[i].Fix = nil
		}
	}
	return result, err
}

func (j Job) list() ([]target, error) {
	args := slices.Concat(
		[]string{"list", "-json=ImportPath,Dir,Module,GoFiles,TestGoFiles,XTestGoFiles"},
		j.BuildFlags.Args(), []string{"--"}, j.Packages)
	out, err := gocmd.Output(exec.Command("go", args...))
	if err != nil {
		return nil, err
	}
	targets, err := decodeAll[target](out)
	if err == nil && len(targets) == 0 {
		err = fmt.Errorf("%s matched no packages, so nothing was checked", strings.Join(j.Packages, " "))
	}
	return targets, err
}

func (j Job) vet(conventions []string) ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// Under -trimpath, two checkouts would share cache entries, and so each other's file names.
	args := slices.Concat([]string{"vet", "-vettool=" + self}, j.BuildFlags.Args(), []string{"-json", "-trimpath=false"})
	for _, name := range j.AnalyzerFlags {
		args = append(args, "-refleak."+name)
	}
	cmd := exec.Command("go", append(args, j.Packages...)...)
	cmd.Env = append(os.Environ(),
		driverVariable+"=1",
		convention.FileVariable+"="+strings.Join(conventions, string(filepath.ListSeparator)))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("could not check every package:\n%s", cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	_, err = stderr.WriteTo(j.Log)
	return out, err
}

func decodeAll[T any](stream []byte) ([]T, error) {
	var all []T
	for decoder := json.NewDecoder(bytes.NewReader(stream)); ; {
		var v T
		if err := decoder.Decode(&v); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading the go command's output: %w", err)
		}
		all = append(all, v)
	}
}
