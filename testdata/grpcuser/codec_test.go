package codec

import (
	"bytes"
	"testing"
)

// Smaller messages are not pooled.
const size = 4096

func TestCorrectRoundTrip(t *testing.T) {
	for range 10 {
		data := Marshal(bytes.Repeat([]byte{1}, size))
		if version, err := Unmarshal(data); version != 1 || err != nil {
			t.Errorf("got %d, %v", version, err)
		}
		data.Free()
	}
}

func TestNoVersion(t *testing.T) {
	data := Marshal(make([]byte, size))
	defer data.Free()
	if _, err := Unmarshal(data); err == nil {
		t.Error("a message without a version was accepted")
	}
}
