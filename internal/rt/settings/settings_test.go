package settings

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPortWithNoHostMeansLoopback(t *testing.T) {
	for value, want := range map[string]string{
		"": "", "6060": "127.0.0.1:6060", ":6060": "127.0.0.1:6060", "[::1]:80": "[::1]:80", "example.com:6060": "example.com:6060",
	} {
		s, err := Default().With("listen=" + value)
		assert.Nil(t, err, value)
		assert.Equal(t, want, s.Listen)
	}
	for _, value := range []string{"localhost", "70000", "-1", "localhost:http", ":"} {
		_, err := Default().With("listen=" + value)
		assert.NotNil(t, err, value)
	}
	assert.Empty(t, Default().Listen)
}

func TestOnlySomeSettingsAskForAService(t *testing.T) {
	for text, want := range map[string]bool{"": false, "sample=2,interval=0": false, "out=x": true, "listen=0": true, "interval=1s": true} {
		t.Setenv(variable, text)
		assert.Equal(t, want, AsksForService(), text)
	}
}
