package kafka_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/examples/kafka"
	"github.com/refleak/refleak/tracker/leaktest"
)

func permutations(names []string) [][]string {
	if len(names) == 0 {
		return [][]string{nil}
	}
	var all [][]string
	for i, last := range names {
		for _, rest := range permutations(slices.Concat(names[:i], names[i+1:])) {
			all = append(all, append(rest, last))
		}
	}
	return all
}

func TestEveryOrderOfRelease(t *testing.T) {
	leaktest.Check(t)
	address := newCluster(t).Address()
	for _, order := range permutations([]string{"conf", "topicConf", "producer", "topic"}) {
		for _, inFlight := range []bool{false, true} {
			t.Run(fmt.Sprint(order, inFlight), func(t *testing.T) { release(t, address, order, inFlight) })
		}
	}
}

func release(t *testing.T, address string, order []string, inFlight bool) {
	reports := make(chan error, 1)
	conf := newConf(t, func(d kafka.Delivery) { reports <- d.Err }, "bootstrap.servers", address)
	topicConf := kafka.NewTopicConf()
	producer, err := kafka.NewProducer(conf.Value())
	require.NoError(t, err)
	topic, err := producer.Value().NewTopic("events", topicConf.Value())
	require.NoError(t, err)
	destroyed := kafka.WatchClient(producer.Value())

	puts := map[string]func(){"conf": conf.Put, "topicConf": topicConf.Put, "producer": producer.Put, "topic": topic.Put}
	for _, name := range order {
		if name == "topic" && inFlight { // the topic must work, whatever has gone before it
			payload := kafka.NewPayload([]byte("last words"))
			assert.NoError(t, topic.Value().Produce(0, nil, payload))
			payload.Put()
		}
		puts[name]()
	}
	if inFlight {
		require.NoError(t, <-reports)
	}
	require.Eventually(t, destroyed, patience, time.Millisecond)
}

func TestReportMayPutTheLastReference(t *testing.T) {
	leaktest.Check(t)
	var putTopic func()
	conf := newConf(t, func(kafka.Delivery) { putTopic() }, "bootstrap.servers", newCluster(t).Address())
	defer conf.Put()
	producer, err := kafka.NewProducer(conf.Value())
	require.NoError(t, err)
	p := producer.Value()
	topic, err := p.NewTopic("events", nil)
	producer.Put()
	require.NoError(t, err)
	putTopic = topic.Put
	destroyed := kafka.WatchClient(p)

	payload := kafka.NewPayload(nil)
	defer payload.Put()
	require.NoError(t, topic.Value().Produce(0, nil, payload))
	require.NoError(t, p.Flush(patience))
	require.Eventually(t, destroyed, patience, time.Millisecond)
}
