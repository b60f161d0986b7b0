// Package teststream passes go test's -json events on, and fails the tests that have findings.
//
// A test's leak is known only once its process has ended, so the events that say "passed" wait. All others go out at once.
package teststream

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/refleak/refleak/internal/rt/report"
)

// An event is a line of cmd/test2json's output, in the fields that matter here.
type event struct {
	Time    time.Time `json:",omitzero"`
	Action  string
	Package string
	Test    string  `json:",omitempty"`
	Elapsed float64 `json:",omitempty"`
	Output  string  `json:",omitempty"`

	line []byte
}

// A Stream takes go test's standard output.
type Stream struct {
	out     io.Writer
	isClear func(pkg string) bool
	partial []byte
	waiting []event
}

// New returns a Stream that writes to out. When a package has ended, isClear says whether it is sure to have no findings.
func New(out io.Writer, isClear func(pkg string) bool) *Stream {
	return &Stream{out: out, isClear: isClear}
}

func (s *Stream) Write(p []byte) (int, error) {
	s.partial = append(s.partial, p...)
	end := bytes.LastIndexByte(s.partial, '\n') + 1
	for line := range bytes.Lines(s.partial[:end]) {
		if err := s.take(line); err != nil {
			return 0, err
		}
	}
	s.partial = s.partial[end:]
	return len(p), nil
}

func (s *Stream) take(line []byte) error {
	e := event{line: line}
	if json.Unmarshal(line, &e) != nil || !e.waits() {
		_, err := s.out.Write(line)
		return err
	}
	s.waiting = append(s.waiting, e)
	if e.Test == "" && e.Action != "output" && s.isClear(e.Package) {
		return s.release(func(w event) bool { return w.Package == e.Package }, nil)
	}
	return nil
}

// waits reports whether e says that a top-level test has passed, or ends a package.
func (e event) waits() bool {
	switch {
	case strings.Contains(e.Test, "/"):
		return false
	case e.Test != "":
		return e.Action == "pass" || strings.HasPrefix(e.Output, "--- PASS: "+e.Test+" ")
	}
	return e.Action == "pass" || e.Action == "fail" || e.Action == "skip" || e.Output == "PASS\n" || strings.HasPrefix(e.Output, "ok  \t"+e.Package)
}

// Finish writes the events that still wait, with the tests and packages of failing's sites as failed.
// The findings of a test that did not pass anyway, or of none, are its package's output.
func (s *Stream) Finish(failing report.Report) error {
	findings := map[[2]string]string{}
	owner := func(t *report.Trace) [2]string {
		if slices.ContainsFunc(s.waiting, func(e event) bool { return e.Package == t.Package && e.Test == t.Test }) {
			return [2]string{t.Package, t.Test}
		}
		return [2]string{t.Package}
	}
	for _, entry := range report.Fold(failing) {
		counts := map[[2]string]int64{}
		for i := range entry.Traces {
			counts[owner(&entry.Traces[i])] += entry.Traces[i].Count
		}
		for key, n := range counts {
			findings[key] += describe(entry.Site, n)
			findings[[2]string{key[0]}] += ""
		}
	}
	err := s.release(func(event) bool { return true }, findings)
	if err == nil {
		_, err = s.out.Write(s.partial)
	}
	s.partial = nil
	return err
}

// describe words a finding as t.Error would, which is what editors make a link of.
func describe(s *report.Site, references int64) string {
	return report.Printable("    "+s.Place()+": refleak: "+string(s.Verdict)+": "+report.Number(references)+" × "+s.Type+" in "+report.ShortFunction(s.Function)) + "\n"
}

var asFailed = strings.NewReplacer("--- PASS: ", "--- FAIL: ", "PASS\n", "FAIL\n", "ok  \t", "FAIL\t")

// release writes the chosen events. Those whose package and test have an entry in findings fail, after its text.
func (s *Stream) release(chosen func(event) bool, findings map[[2]string]string) error {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	for _, e := range s.waiting {
		key := [2]string{e.Package, e.Test}
		switch text, fails := findings[key]; {
		case !chosen(e):
		case !fails:
			out.Write(e.line)
		default:
			for line := range strings.Lines(text) {
				_ = encoder.Encode(event{Time: e.Time, Action: "output", Package: e.Package, Test: e.Test, Output: line}) // into memory
			}
			findings[key] = ""
			if e.Output = asFailed.Replace(e.Output); e.Action != "output" {
				e.Action = "fail"
			}
			_ = encoder.Encode(e)
		}
	}
	s.waiting = slices.DeleteFunc(s.waiting, chosen)
	_, err := out.WriteTo(s.out)
	return err
}
