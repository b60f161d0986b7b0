package mutant

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Test is a top-level test that passes.
type Test struct {
	folder, name string
	took         time.Duration
}

// Survey runs each test on its own, without refleak. For each of the overlay's statements it returns the quickest of the tests that run it.
func (p *Project) Survey(patterns []string) (map[int][]Test, error) {
	skip, err := regexp.Compile(p.skip)
	if err != nil {
		return nil, err
	}
	testedBy := map[int][]Test{}
	folders, err := output(p.Dir, "go", append([]string{"list", "-f", "{{if or .TestGoFiles .XTestGoFiles}}{{.Dir}}{{end}}"}, patterns...)...)
	if err != nil {
		return nil, err
	}
	logFile := p.logFile()
	for _, folder := range folders {
		binary := filepath.Join(p.Work, filepath.Base(folder)+".test") // as go test names it, which a test may rely on
		if _, err := output(folder, "go", "test", "-c", "-vet=off", "-overlay", p.overlay(), "-o", binary); err != nil {
			return nil, err
		}
		names, err := output(folder, binary, "-test.list", "^Test")
		if err != nil {
			return nil, err
		}
		for _, name := range slices.DeleteFunc(names, skip.MatchString) {
			_ = os.Remove(logFile) // there is none after a test that ran no call
			ctx, cancel := context.WithTimeout(context.Background(), p.limit)
			cmd := exec.CommandContext(ctx, binary, "-test.run", "^"+name+"$")
			cmd.Dir, cmd.Env = folder, append(os.Environ(), "MUTANT=-1", "MUTANT_LOG="+logFile)
			start := time.Now()
			failure := cmd.Run()
			cancel()
			log, _ := os.ReadFile(logFile)
			for number := range strings.FieldsSeq(string(log)) {
				if id, err := strconv.Atoi(number); err == nil && failure == nil {
					testedBy[id] = append(testedBy[id], Test{folder, name, time.Since(start)})
				}
			}
		}
	}
	for id, tests := range testedBy {
		testedBy[id] = p.quickest(tests)
	}
	return testedBy, nil
}

// quickest returns as many tests as fit the budget, and at least one.
func (p *Project) quickest(tests []Test) []Test {
	slices.SortStableFunc(tests, func(a, b Test) int { return cmp.Compare(a.took, b.took) })
	var total time.Duration
	for i, t := range tests {
		if total += t.took; total > p.budget && i > 0 {
			return tests[:i]
		}
	}
	return tests
}

// Selecting returns the arguments of go test that run the tests.
func Selecting(tests []Test) []string {
	var names, folders []string
	for _, t := range tests {
		names, folders = append(names, t.name), append(folders, t.folder)
	}
	slices.Sort(names)
	slices.Sort(folders)
	return append([]string{"-run", "^(" + strings.Join(slices.Compact(names), "|") + ")$"}, slices.Compact(folders)...)
}

// output returns the lines that a command prints.
func output(folder, name string, args ...string) ([]string, error) {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stderr = folder, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd, err)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' || r == '\r' }), nil
}
