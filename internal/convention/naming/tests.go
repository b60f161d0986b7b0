package naming

import (
	"regexp"
	"strings"
)

// TestFile reports whether only go test compiles the file.
func TestFile(name string) bool { return strings.HasSuffix(name, "_test.go") }

var testFunction = regexp.MustCompile(`^(Test|Benchmark|Fuzz|Example)($|\P{Ll})`)

// TestFunction reports whether go test runs a function of that name, in such a file: TestRead, but neither Testify nor TestMain.
func TestFunction(name string) bool { return name != "TestMain" && testFunction.MatchString(name) }
