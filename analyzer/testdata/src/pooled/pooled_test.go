package pooled

import (
	"bytes"
	"testing"
)

func TestResets(t *testing.T) {
	b := new(bytes.Buffer)
	putBuffer(b)
	if b.Len() != 0 {
		t.Error("not reset")
	}
}

func TestPanics(t *testing.T) {
	b := new(bytes.Buffer)
	putBuffer(b)
	defer func() { _ = recover() }()
	b.Truncate(1)
}

func TestUses(t *testing.T) {
	b := new(bytes.Buffer)
	putBuffer(b)
	b.WriteString("late") // want `b is used after it was put back in its pool`
}
