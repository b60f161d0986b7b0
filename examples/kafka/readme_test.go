package kafka_test

import (
	"testing"

	"github.com/refleak/refleak/internal/walkthrough"
)

func TestWalkThrough(t *testing.T) { walkthrough.Replay(t) }
