package launch

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/cmd/refleak/internal/build/gocmd"
	"github.com/refleak/refleak/internal/rt"
)

func TestOnlyALibraryOfTheSameSourceIsJoined(t *testing.T) {
	const verdict = ownModule + rtFolder + "verdict"
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, rt.Source))
	module := &gocmd.Module{Path: ownModule}
	tracker := &gocmd.Package{ImportPath: trackerPath, Module: module, DepOnly: true, Imports: []string{verdict}}
	inside := &gocmd.Package{ImportPath: verdict, Module: module, DepOnly: true, Dir: filepath.Join(dir, "verdict")}
	edit := func(old, text string) {
		name := filepath.Join(inside.Dir, "check.go")
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(name, bytes.ReplaceAll(data, []byte(old), []byte(text)), 0o666))
	}

	edit("\n", "\r\n")
	same := libraryIn([]*gocmd.Package{inside, tracker})
	assert.Equal(t, library{joined: map[string]string{verdict: privateModule + rtFolder + "verdict"}}, same)
	assert.True(t, same.recompiles(tracker))
	assert.False(t, same.recompiles(inside))

	edit("check", "inspect")
	assert.Equal(t, library{apart: true}, libraryIn([]*gocmd.Package{inside, tracker}), "another version")

	tracker.Imports = []string{ownModule + "/internal/verdict"}
	assert.Equal(t, library{apart: true}, libraryIn([]*gocmd.Package{tracker}), "the first release")

	tracker.Imports = []string{ownModule + rtFolder + "report"}
	assert.Zero(t, libraryIn([]*gocmd.Package{tracker}), "without the tag")
}
