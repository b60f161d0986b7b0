// Package teststream passes go test's output on, and fails the tests that have findings.
//
// A test's leak is known only once its process has ended, so what says "passed" waits. All else goes out at once.
package teststream

import (
	"io"
	"strings"

	"github.com/refleak/refleak/internal/rt/report"
)

// A Stream takes go test's standard output.
type Stream interface {
	io.Writer
	// Finish writes what still waits, with the tests and packages of failing's sites as failed.
	Finish(failing report.Report) error
}

// New returns a Stream that writes to out. When a package has ended, isClear says whether it is sure to have no findings.
func New(out io.Writer, isJSON bool, isClear func(pkg string) bool) Stream {
	if isJSON {
		return &eventStream{out: out, isClear: isClear}
	}
	return &textStream{out: out, isClear: isClear}
}

// A testName is a top-level test of a package, or with no test the package itself.
type testName struct{ pkg, test string }

// findingsByTest words the findings of each test for which canFail holds. Its
// package gets the others, and has an entry, if only an empty one, in any case.
func findingsByTest(failing report.Report, canFail func(testName) bool) map[testName]string {
	findings := map[testName]string{}
	for _, entry := range report.Fold(failing) {
		counts := map[testName]int64{}
		for _, t := range entry.Traces {
			name := testName{t.Package, t.Test}
			if !canFail(name) {
				name.test = ""
			}
			counts[name] += t.Count
		}
		for name, n := range counts {
			findings[name] += describe(entry.Site, n)
			findings[testName{pkg: name.pkg}] += ""
		}
	}
	return findings
}

// describe words a finding as t.Error would, which is what editors make a link of.
func describe(s *report.Site, references int64) string {
	return report.Printable("    "+s.Place()+": refleak: "+string(s.Verdict)+": "+report.Number(references)+" × "+s.Type+" in "+report.ShortFunction(s.Function)) + "\n"
}

var asFailed = strings.NewReplacer("--- PASS: ", "--- FAIL: ", "PASS\n", "FAIL\n", "ok  \t", "FAIL\t")
