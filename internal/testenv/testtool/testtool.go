// Package testtool finds the outside programs that tests run.
package testtool

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// Find returns the path of the first of names that is installed. Without
// one it skips the test, or fails it in CI. It also skips under -short.
func Find(t *testing.T, names ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("runs " + names[0])
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	require.Empty(t, os.Getenv("CI"), "%s is not installed", names[0])
	t.Skip(names[0] + " is not installed")
	return ""
}
