package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/testenv/testtool"
)

// The modules in testdata do not import refleak. Their tests named Correct leak
// nothing, and the others give exactly the findings that "// want" comments mark.
func TestExistingCounts(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	t.Parallel()
	for _, c := range []struct {
		module string
		flags  []string
	}{
		{"handwritten", nil},
		{"handwritten", []string{"-race"}},
		{"handwritten", []string{"-cover", "-gcflags=-N -l"}},
		{"pairs", nil},
		{"pairs", []string{"-race"}},
		{"cmemory", nil},
		{"arrowuser", nil},
		{"grpcuser", nil},
	} {
		t.Run(strings.Join(append([]string{c.module}, c.flags...), " "), func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join("..", "..", "testdata", c.module)

			if c.module == "cmemory" || slices.Contains(c.flags, "-race") {
				testtool.Find(t, "gcc")
			}
			if c.flags == nil {
				r, status := testModule(t, dir, []string{"-run=Correct"})
				assert.Equal(t, exitClean, status)
				assert.Positive(t, r.Tracked)
				assert.Empty(t, r.Sites)
			}

			r, status := testModule(t, dir, c.flags)
			assert.Equal(t, exitFindings, status)
			var found []string
			for _, s := range r.Findings() {
				found = append(found, fmt.Sprint(s.Place(), " ", s.Verdict))
				assert.True(t, len(s.Traces[0].History) > 0 || s.Kind == "pair" && s.Verdict.IsLive(), "%s has no history", s.Place())
				assert.NotEmpty(t, s.Traces[0].Test, s.Place())
			}
			want := wanted(t, dir)
			for _, s := range r.Sites { // only some of the children are marked
				if child := fmt.Sprint(s.Place(), " ", report.Indirect); s.Verdict == report.Indirect && slices.Contains(want, child) {
					found = append(found, child)
				}
			}
			assert.ElementsMatch(t, want, found)
			for _, e := range report.Fold(r) {
				assert.True(t, e.Finding, "%s is not folded under its root", e.Place())
			}
			assert.Empty(t, r.Unchecked)
		})
	}
}

func testModule(t *testing.T, dir string, flags []string) (r report.Report, status int) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "report.json")
	cmd := exec.Command("refleak", append([]string{"test", "-vet=off", "-format=json", "-report", file}, flags...)...)
	cmd.Dir = dir
	out, _ := cmd.CombinedOutput()
	ours := regexp.MustCompile(`--- FAIL: .*\n +\S+: refleak: `)
	require.NotRegexp(t, `--- FAIL|exit status|build failed`, ours.ReplaceAllString(string(out), ""), "the tests themselves pass")
	data, err := os.ReadFile(file)
	require.NoError(t, err, string(out))
	require.NoError(t, json.Unmarshal(data, &r))
	return r, cmd.ProcessState.ExitCode()
}

func wanted(t *testing.T, dir string) (want []string) {
	t.Helper()
	for place, verdict := range marked(t, dir, "// want ") {
		want = append(want, place+" "+verdict)
	}
	return want
}
