package monitor

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPruneRemovesOnlyItsOwnOldFiles(t *testing.T) {
	folder := t.TempDir()
	create := func(name string, age time.Duration) string {
		name = filepath.Join(folder, name)
		require.NoError(t, os.WriteFile(name, nil, 0o666))
		require.NoError(t, os.Chtimes(name, time.Time{}, time.Now().Add(-age)))
		return name
	}
	var snapshots []string
	for i := range maxPerFolder + 1 {
		snapshots = append(snapshots, create(fmt.Sprintf("refleak-20260101T000000.%06dZ-7.pb.gz", i), 0))
	}
	saved, abandoned, inProgress := create("refleak-1.pb.gz", time.Hour), create(".refleak-1.tmp", time.Hour), create(".refleak-2.tmp", 0)

	require.NoError(t, prune(folder))
	assert.NoFileExists(t, snapshots[0])
	assert.NoFileExists(t, abandoned)
	for _, name := range []string{snapshots[1], saved, inProgress} {
		assert.FileExists(t, name)
	}
}
