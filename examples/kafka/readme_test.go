package kafka_test

import (
	"testing"

	"github.com/refleak/refleak/examples/internal/walkthrough"
)

func TestWalkThrough(t *testing.T) { walkthrough.Replay(t) }
