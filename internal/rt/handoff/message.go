// Package handoff carries a program's last report to the refleak command that
// started it. The program's side is built only with the tag [Tag], which that
// command sets.
//
// A program that both imports refleak and has instrumented counts holds two
// copies of this package, and each sends its own message.
package handoff

import (
	"github.com/refleak/refleak/internal/rt/report"
)

// A Message is what one tracker in one process has to say.
type Message struct {
	// Program is the import path of the main package; a test's ends in ".test".
	Program string
	// Report is nil until the program exits in an orderly way.
	Report *report.Report
	// Instrumented lists the packages in the program that were rewritten, or should have been.
	Instrumented []Package
}

// A Package says what was instrumented in one package.
type Package struct {
	Path  string
	Types []string
	Gaps  []string
}
