package kafka_test

import (
	"testing"

	"github.com/refleak/refleak/internal/testenv/walkthrough"
)

func TestWalkThrough(t *testing.T) { walkthrough.Replay(t) }
