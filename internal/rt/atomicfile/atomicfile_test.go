package atomicfile_test

import (
	"io"
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/rt/atomicfile"
)

func writeNew(result error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, _ = io.WriteString(w, "new")
		return result
	}
}

func content(t *testing.T, name string) string {
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(data)
}

func TestFailureLeavesTheOldFileAndNothingElse(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("out", []byte("old"), 0o666))
	assert.EqualError(t, atomicfile.Write("out", writeNew(io.ErrShortWrite)), "write out: short write")
	assert.Equal(t, "old", content(t, "out"))
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestLinksAndPermissionsSurvive(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions")
	}
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("out", []byte("old"), 0o600))
	require.NoError(t, os.Symlink("out", "link"))
	require.NoError(t, atomicfile.Write("link", writeNew(nil)))
	assert.Equal(t, "new", content(t, "out"))
	info, err := os.Stat("out")
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())
}
