//go:build refleak

package tracker_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const casesMain = `package main

import (
	"fmt"
	"os"

	"github.com/refleak/refleak/tracker"
%s)

var cases = map[string]func(){
%s}

func main() {
	cases[os.Args[1]]()
	if err, ok := tracker.Check().(*tracker.LeakError); ok {
		for _, s := range err.Report.Findings() {
			fmt.Println("leak at", s.Place())
		}
		os.Exit(1)
	}
}
`

// TestCases runs each case in a process of its own, all from one binary.
func TestCases(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a program")
	}
	const root = "../testdata/cases/"
	bugs, _ := filepath.Glob(root + "bugs/*/*/*.go")
	idioms, _ := filepath.Glob(root + "idioms/*/*.go")
	files := append(bugs, idioms...)
	require.NotEmpty(t, files)

	var imports, table strings.Builder
	name := func(file string) string { return strings.TrimPrefix(filepath.ToSlash(filepath.Dir(file)), root) }
	for i, file := range files {
		fmt.Fprintf(&imports, "\tc%d \"github.com/refleak/refleak/testdata/cases/%s\"\n", i, name(file))
		fmt.Fprintf(&table, "\t%q: c%d.Run,\n", name(file), i)
	}
	source, binary := filepath.Join(t.TempDir(), "main.go"), filepath.Join(t.TempDir(), "cases.exe")
	require.NoError(t, os.WriteFile(source, fmt.Appendf(nil, casesMain, &imports, &table), 0o666))
	out, err := exec.Command("go", "build", "-tags=refleak", "-o", binary, source).CombinedOutput()
	require.NoError(t, err, "%s", out)

	for _, file := range files {
		t.Run(name(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			out, err := exec.Command(binary, name(file)).CombinedOutput()
			mark := regexp.MustCompile(`// BUG (\w+)`).FindSubmatchIndex(text)
			if mark == nil {
				assert.NoError(t, err, "%s", out)
				return
			}
			place := fmt.Sprintf("%s:%d", filepath.Base(file), 1+strings.Count(string(text[:mark[0]]), "\n"))
			assert.Error(t, err)
			switch kind := string(text[mark[2]:mark[3]]); kind {
			case "leak":
				assert.Equal(t, "leak at "+place+"\n", string(out))
			case "double":
				assert.Contains(t, string(out), "put again at "+place+" ")
			default:
				assert.Regexp(t, `used by \w+ at `+place+" ", string(out))
			}
		})
	}
}
