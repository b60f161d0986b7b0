//go:build !refleak

package tracker_test

import (
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/tracker"
)

func TestNothingPassesForNoLeaks(t *testing.T) {
	assert.Equal(t, -1, tracker.Live())
	assert.ErrorIs(t, tracker.Check(), tracker.ErrDisabled)
	assert.ErrorIs(t, tracker.WaitIdle(t.Context()), tracker.ErrDisabled)
	assert.ErrorIs(t, tracker.WriteProfile(io.Discard), tracker.ErrDisabled)
	assert.ErrorIs(t, tracker.Configure("sample=2"), tracker.ErrDisabled)
	assert.Contains(t, tracker.Snapshot().String(), "tracking is off")
}

func TestOnlyTheStandardLibraryIsLinked(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	out, err := exec.Command("go", "list", "-tags=", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".", "../refcnt", "../sharedptr", "../timers").Output()
	require.NoError(t, err)
	require.NotEmpty(t, out)
	for module := range strings.FieldsSeq(string(out)) {
		assert.Equal(t, "github.com/refleak/refleak", module)
	}
}
