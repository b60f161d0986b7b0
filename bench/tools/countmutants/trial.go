package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/refleak/refleak/internal/rt/report"
)

// A trial runs the mutants of one module.
type trial struct {
	work, overlay, baseline string
}

func newTrial(work string, module *packages.Module, calls []*call, patterns []string) (*trial, error) {
	t := &trial{work, filepath.Join(work, "overlay.json"), filepath.Join(work, "baseline.json")}
	if err := t.writeOverlay(module, calls); err != nil {
		return nil, err
	}
	if err := t.wrapGo(); err != nil {
		return nil, err
	}
	return t, t.survey(calls, patterns)
}

// writeBaseline records what the tests of the calls leak as they stand.
func (t *trial) writeBaseline(calls []*call) error {
	var tests []test
	for _, c := range calls {
		tests = append(tests, c.testedBy...)
	}
	r, err := t.test(-1, append([]string{"-write-baseline", t.baseline}, selecting(tests)...))
	if err == nil && len(r.Unchecked) > 0 {
		fmt.Println("the baseline is empty, since not everything was checked:", strings.Join(r.Unchecked, "; "))
		err = os.WriteFile(t.baseline, []byte(`{"version": 2, "leaks": {}}`), 0o666)
	}
	return err
}

// try returns the findings with c disabled, and whether that leaks anything at all.
func (t *trial) try(c *call) (findings []report.Site, leaks bool, err error) {
	args := append([]string{"-baseline", t.baseline}, selecting(c.testedBy)...)
	original, err := os.ReadFile(c.place.file)
	if err != nil {
		return nil, false, err
	}
	if err := os.WriteFile(c.place.file, []byte(c.replace(string(original), c.disabled(string(original)))), 0o666); err != nil {
		return nil, false, err
	}
	r, failure := t.test(c.id, args)
	if err := os.WriteFile(c.place.file, original, 0o666); err != nil {
		return nil, false, err
	}
	if failure != nil {
		fmt.Println(failure)
		return nil, true, nil // a miss
	}
	if *keep != "" {
		err = os.Rename(t.reportFile(), filepath.Join(*keep, c.place.String()+".json"))
	}
	if err != nil || !c.mayBeHarmless {
		return r.Findings(), true, err
	}
	if left(r) == 0 {
		return nil, false, nil
	}
	unmutated, err := t.test(-1, args)
	return r.Findings(), left(r) > left(unmutated), err
}

// left returns the number of references that were not released, with those that the baseline hides.
func left(r report.Report) int64 {
	n := r.Count()
	for _, note := range r.Notes {
		var hidden int64
		_, _ = fmt.Sscanf(strings.ReplaceAll(note, ",", ""), "the baseline hides %d", &hidden) // or it is another note
		n += hidden
	}
	return n
}

func (t *trial) reportFile() string { return filepath.Join(t.work, "report.json") }

// test runs refleak test. Its exit status says nothing: the project's own checks fail for most mutants.
func (t *trial) test(off int, args []string) (r report.Report, err error) {
	if err := os.RemoveAll(t.reportFile()); err != nil {
		return r, err
	}
	cmd := exec.Command(*refleak, append([]string{"test", "-vet=off", "-timeout=30s", "-format=json", "-report", t.reportFile()}, args...)...)
	cmd.Dir, cmd.Env = *dir, append(os.Environ(), fmt.Sprint("MUTANT=", off), "PATH="+t.work+string(os.PathListSeparator)+os.Getenv("PATH"))
	out, failure := cmd.CombinedOutput()
	data, err := os.ReadFile(t.reportFile())
	if err != nil {
		return r, fmt.Errorf("no report: %w\n%s", failure, out[max(0, len(out)-2000):])
	}
	return r, json.Unmarshal(data, &r)
}
