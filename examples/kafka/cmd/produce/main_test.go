package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/examples/kafka"
	"github.com/refleak/refleak/examples/kafka/internal/mock"
)

func TestWaitsForRoomInTheQueue(t *testing.T) {
	var out strings.Builder
	opts := options{topic: "lines", timeout: time.Minute, settings: []string{"queue.buffering.max.messages=2"}}
	require.NoError(t, run(opts, strings.NewReader("a\nb\r\n\nc\nd"), &out))
	assert.Equal(t, "5 delivered, 0 failed\n", out.String())
}

func TestGivesUpOnABrokerThatIsDown(t *testing.T) {
	cluster, err := mock.New()
	require.NoError(t, err)
	defer cluster.Put()
	require.NoError(t, cluster.Value().Down())

	var out strings.Builder
	opts := options{brokers: cluster.Value().Address(), topic: "lines", timeout: 50 * time.Millisecond, settings: []string{"log_level=0"}}
	require.ErrorIs(t, run(opts, strings.NewReader("a\nb\n"), &out), kafka.ErrTimedOut)
	assert.Equal(t, "0 delivered, 2 failed\n", out.String())
}
