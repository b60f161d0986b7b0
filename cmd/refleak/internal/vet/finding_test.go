package vet

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/vetrecord"
)

func TestDecode(t *testing.T) {
	const plain = `{"a [test]": {"refleakexplain": [{"category": "type", "posn": "C:\\x\\a.y:7", "message": "m"}]}}`
	const recorded = `{"b": {"refleak": [{"category": "record", "posn": "b.go:1:1", "message": "{\"Unchecked\": [\"T\"]}"}]}}`
	records, err := decode([]byte(plain + "{}" + recorded))
	require.NoError(t, err)
	want := vetrecord.Finding{Category: "type", Place: vetrecord.Place{File: `C:\x\a.y`, Line: 7, Message: "m"}}
	assert.Equal(t, []vetrecord.Candidate{{Finding: want}}, records["a [test]"].Candidates)
	assert.Equal(t, []string{"T"}, records["b"].Unchecked)

	_, err = decode([]byte(`{"b": {"refleak": {"error": "out of luck"}}}`))
	assert.ErrorContains(t, err, "out of luck", "a failure in a dependency must not pass for silence")
}

func TestIsToolCall(t *testing.T) {
	assert.True(t, IsToolCall([]string{"-V=full"}))
	assert.True(t, IsToolCall([]string{"-json", "/tmp/b001/vet.cfg"}))
	assert.False(t, IsToolCall([]string{"run", ".", "server.cfg"}))
	assert.False(t, IsToolCall(nil))
}
