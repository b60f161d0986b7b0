package analyzer_test

import (
	"go/build"
	"runtime"
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/refleak/refleak/analyzer"
)

func TestPools(t *testing.T) {
	analysistest.Run(t, "..", analyzer.Analyzer, fixtures(t, "pooled")...)
}

func TestCMemoryAndPairs(t *testing.T) {
	if !build.Default.CgoEnabled || runtime.GOOS == "windows" {
		t.Skip("needs cgo and mmap")
	}
	analysistest.Run(t, "..", analyzer.Analyzer, fixtures(t, "cmemory")...)
}
