// Package walkthrough replays the commands that a README shows, so that it stays true.
package walkthrough

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var consoleBlock = regexp.MustCompile("(?s)```console(\n.*?)\n```")

// Replay replays an example's README.md in a copy of its module, which is the current folder.
func Replay(t *testing.T) { ReplayIn(t, "README.md", copyModule(t)) }

// ReplayIn runs the commands of a page's console blocks in dir. Each must print
// the lines that are shown under it, in that order, where "..." stands for any
// text. It must succeed too, unless the last of them is "(exit status 1)".
func ReplayIn(t *testing.T, page, dir string) {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	t.Parallel()
	readme, err := os.ReadFile(page)
	require.NoError(t, err)
	blocks := consoleBlock.FindAllStringSubmatch(strings.ReplaceAll(string(readme), "\r\n", "\n"), -1)
	require.NotEmpty(t, blocks)

	for _, block := range blocks {
		for _, step := range strings.Split(block[1], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			shown, fails := strings.CutSuffix(shown, "(exit status 1)")
			cmd := exec.Command("sh", "-c", command)
			cmd.Dir = dir
			out, err := cmd.CombinedOutput()
			if fails {
				require.EqualError(t, err, "exit status 1", "$ %s\n%s", command, out)
			} else {
				require.NoError(t, err, "$ %s\n%s", command, out)
			}
			require.Regexp(t, pattern(shown), string(out), "$ %s", command)
		}
	}
}

func copyModule(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(".")))
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	out, err := exec.Command("go", "mod", "edit", "-C", dir, "-replace", "github.com/refleak/refleak="+checkout).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return dir
}

func pattern(shown string) string {
	var lines []string
	for line := range strings.Lines(shown) {
		lines = append(lines, strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(line)), `\.\.\.`, ".*"))
	}
	return strings.Join(lines, "(?s:.*)")
}
