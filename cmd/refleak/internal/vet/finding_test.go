package vet

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDecode(t *testing.T) {
	const target = `{"a [test]": {"refleak": [{"category": "leak", "posn": "C:\\x\\a.y:7", "message": "m"}]}}`
	const dependency = `{"b": {"refleak": [{"posn": "b.go:1:1", "message": "m"}]}}`
	findings, err := decode([]byte(target+"{}"+dependency+target), map[string]string{"a [test]": "a"})
	require.NoError(t, err)
	assert.Equal(t, []Finding{{Category: "leak", Package: "a", Place: Place{File: `C:\x\a.y`, Line: 7, Message: "m"}}}, findings)

	_, err = decode([]byte(`{"b": {"refleak": {"error": "out of luck"}}}`), nil)
	assert.ErrorContains(t, err, "out of luck", "a failure in a dependency must not pass for silence")
}

func TestIsToolCall(t *testing.T) {
	assert.True(t, IsToolCall([]string{"-V=full"}))
	assert.True(t, IsToolCall([]string{"-json", "/tmp/b001/vet.cfg"}))
	assert.False(t, IsToolCall([]string{"run", ".", "server.cfg"}))
	assert.False(t, IsToolCall(nil))
}
