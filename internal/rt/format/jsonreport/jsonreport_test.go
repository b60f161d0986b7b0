package jsonreport_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/rt/format/jsonreport"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/testenv/reporttest"
)

func TestControlsAreEscapedAndDecodeAsTheyWere(t *testing.T) {
	const controls = "\x1b\x7f\u0085\u009b\u200f\u202e\u2066\U000e0041"
	want := reporttest.Hostile("größe" + controls)
	var b bytes.Buffer
	require.NoError(t, jsonreport.Write(&b, want))
	assert.False(t, bytes.ContainsAny(b.Bytes(), controls))
	assert.Contains(t, b.String(), "größe")
	var got report.Report
	require.NoError(t, json.Unmarshal(b.Bytes(), &got))
	assert.Equal(t, want.Sites, got.Sites)
}
