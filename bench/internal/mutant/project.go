// Package mutant has what the tools that plant faults in a project share: it finds
// the tests that run each statement, and runs the command that is measured.
package mutant

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/refleak/refleak/internal/rt/report"
)

// A Project is a module under trial.
type Project struct {
	Dir, Refleak string
	// Work is a folder for files that last as long as the trial.
	Work string

	skip          string
	limit, budget time.Duration
}

// RegisterFlags lets the command line fill in p, but for Work.
func (p *Project) RegisterFlags() {
	flag.StringVar(&p.Dir, "dir", "", "the module's `folder`")
	flag.StringVar(&p.Refleak, "refleak", "refleak", "the `command` to measure")
	flag.StringVar(&p.skip, "skip", "^$", "never run the tests that match this `regexp`")
	flag.DurationVar(&p.limit, "limit", 3*time.Second, "leave out the tests that take longer than this `time`")
	flag.DurationVar(&p.budget, "budget", time.Second, "give each mutant the quickest of the tests that run it, for this much `time`")
}

// ReportFile is where Test leaves its report.
func (p *Project) ReportFile() string { return filepath.Join(p.Work, "report.json") }

// Test runs refleak test. Its exit status says nothing: the project's own checks fail for most mutants.
func (p *Project) Test(env, args []string) (r report.Report, err error) {
	if err := os.RemoveAll(p.ReportFile()); err != nil {
		return r, err
	}
	cmd := exec.Command(p.Refleak, append([]string{"test", "-vet=off", "-timeout=30s", "-format=json", "-report", p.ReportFile()}, args...)...)
	cmd.Dir, cmd.Env = p.Dir, append(os.Environ(), env...)
	out, failure := cmd.CombinedOutput()
	data, err := os.ReadFile(p.ReportFile())
	if err != nil {
		return r, fmt.Errorf("no report: %w\n%s", failure, out[max(0, len(out)-2000):])
	}
	return r, json.Unmarshal(data, &r)
}
