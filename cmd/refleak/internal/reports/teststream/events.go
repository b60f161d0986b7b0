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

// An eventStream is for go test -json.
type eventStream struct {
	out     io.Writer
	isClear func(pkg string) bool
	partial []byte
	waiting []event
}

func (s *eventStream) Write(p []byte) (int, error) {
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

func (s *eventStream) take(line []byte) error {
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

// Finish makes the findings of a test that did not pass anyway, or of none, its package's output.
func (s *eventStream) Finish(failing report.Report) error {
	findings := findingsByTest(failing, func(name testName) bool {
		return slices.ContainsFunc(s.waiting, func(e event) bool { return name == testName{e.Package, e.Test} })
	})
	err := s.release(func(event) bool { return true }, findings)
	if err == nil {
		_, err = s.out.Write(s.partial)
	}
	s.partial = nil
	return err
}

// release writes the chosen events. Those whose package and test have an entry in findings fail, after its text.
func (s *eventStream) release(chosen func(event) bool, findings map[testName]string) error {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	for _, e := range s.waiting {
		key := testName{e.Package, e.Test}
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
