package main

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/snapshotfile"
)

// The script released.txtar does the same for the baseline and the conventions file.
func TestReleasedSnapshotOpensWhole(t *testing.T) {
	printed, err := os.Open("testdata/released/snapshot.json")
	require.NoError(t, err)
	defer printed.Close()
	decoder := json.NewDecoder(printed)
	decoder.DisallowUnknownFields() // a field that the model has lost
	var want report.Report
	require.NoError(t, decoder.Decode(&want))

	packed, err := os.Open("testdata/released/snapshot.pb.gz")
	require.NoError(t, err)
	defer packed.Close()
	got, err := snapshotfile.Read(packed)
	require.NoError(t, err)
	got.Time, want.Time = got.Time.UTC(), want.Time.UTC()
	assert.Equal(t, want, got)
}
