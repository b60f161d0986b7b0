package analyzer_test

import (
	"golang.org/x/tools/go/analysis/multichecker"
	"golang.org/x/tools/go/analysis/passes/lostcancel"

	"github.com/refleak/refleak/analyzer"
)

// A project's own vet tool can run refleak beside other analyzers.
func Example() {
	multichecker.Main(analyzer.Analyzer, lostcancel.Analyzer)
}
