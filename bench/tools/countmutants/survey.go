package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A test is a top-level test that passes.
type test struct {
	folder, name string
	took         time.Duration
}

// survey runs each test on its own, without refleak, and gives each call the quickest of those that run it.
func (t *trial) survey(calls []*call, patterns []string) error {
	folders, err := output(*dir, "go", append([]string{"list", "-f", "{{if or .TestGoFiles .XTestGoFiles}}{{.Dir}}{{end}}"}, patterns...)...)
	if err != nil {
		return err
	}
	binary, logFile := filepath.Join(t.work, "survey.exe"), filepath.Join(t.work, "log")
	for _, folder := range folders {
		if _, err := output(folder, "go", "test", "-c", "-vet=off", "-overlay", t.overlay, "-o", binary); err != nil {
			return err
		}
		names, err := output(folder, binary, "-test.list", "^Test")
		if err != nil {
			return err
		}
		for _, name := range names {
			_ = os.Remove(logFile) // there is none after a test that ran no call
			ctx, cancel := context.WithTimeout(context.Background(), *limit)
			cmd := exec.CommandContext(ctx, binary, "-test.run", "^"+name+"$")
			cmd.Dir, cmd.Env = folder, append(os.Environ(), "MUTANT=-1", "MUTANT_LOG="+logFile)
			start := time.Now()
			failure := cmd.Run()
			cancel()
			log, _ := os.ReadFile(logFile)
			for number := range strings.FieldsSeq(string(log)) {
				if id, err := strconv.Atoi(number); err == nil && failure == nil {
					calls[id].testedBy = append(calls[id].testedBy, test{folder, name, time.Since(start)})
				}
			}
		}
	}
	for _, c := range calls {
		c.testedBy = quickest(c.testedBy)
	}
	return nil
}

// quickest returns as many tests as fit the budget, and at least one.
func quickest(tests []test) []test {
	slices.SortStableFunc(tests, func(a, b test) int { return cmp.Compare(a.took, b.took) })
	var total time.Duration
	for i, t := range tests {
		if total += t.took; total > *budget && i > 0 {
			return tests[:i]
		}
	}
	return tests
}

// selecting returns the arguments of go test that run the tests.
func selecting(tests []test) []string {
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
