package launch

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/cmd/refleak/internal/build/gocmd"
)

func TestMemoServesOnlyTheSameBuildWhileItsArchivesLast(t *testing.T) {
	dir := t.TempDir()
	archive := filepath.Join(dir, "probe.a")
	require.NoError(t, os.WriteFile(archive, nil, 0o666))
	env := gocmd.Env{"GOVERSION": "go1.26.1", "GOARCH": "amd64"}
	built := tracker{Archives: map[string]string{probePath: archive}, BuildID: "id"}
	recalls := func(env gocmd.Env, flags ...gocmd.Flag) bool {
		got, ok := memoFor(dir, env, flags).recall()
		return ok && assert.Equal(t, built, got)
	}

	wrapper := gocmd.Flag{Name: "toolexec", Value: "wrap"}
	memoFor(dir, env, nil).keep(built)
	memoFor(dir, env, gocmd.Flags{wrapper}).keep(built)
	assert.True(t, recalls(env))
	assert.False(t, recalls(env, wrapper))
	assert.False(t, recalls(env, gocmd.Flag{Name: "race", Value: "true"}))
	assert.False(t, recalls(gocmd.Env{"GOVERSION": "go1.26.1", "GOARCH": "arm64"}))

	require.NoError(t, os.Remove(archive))
	assert.False(t, recalls(env))
}
