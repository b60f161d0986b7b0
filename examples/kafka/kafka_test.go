package kafka_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/examples/kafka"
	"github.com/refleak/refleak/examples/kafka/internal/mock"
	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/tracker/leaktest"
)

const patience = time.Minute

func TestMain(m *testing.M) { leaktest.Main(m) }

func newCluster(t *testing.T) *mock.Cluster {
	cluster, err := mock.New()
	require.NoError(t, err)
	t.Cleanup(cluster.Put)
	return cluster.Value()
}

// newConf takes keys and values in turn.
func newConf(t *testing.T, report func(kafka.Delivery), settings ...string) sharedptr.Ptr[*kafka.Conf] {
	conf := kafka.NewConf()
	conf.Value().OnDelivery(report)
	settings = append(settings, "log_level", "0", "reconnect.backoff.ms", "10", "reconnect.backoff.max.ms", "50")
	for i := 0; i < len(settings); i += 2 {
		assert.NoError(t, conf.Value().Set(settings[i], settings[i+1]))
	}
	return conf
}

// A rig is a producer with one topic, on a cluster of its own.
type rig struct {
	cluster    *mock.Cluster
	producer   *kafka.Producer
	topic      *kafka.Topic
	deliveries []mock.Record
	failures   []error
}

func newRig(t *testing.T, settings ...string) *rig {
	leaktest.Check(t)
	r := &rig{cluster: newCluster(t)}
	conf := newConf(t, r.record, settings...)
	defer conf.Put()
	producer, err := kafka.NewProducer(conf.Value())
	require.NoError(t, err)
	t.Cleanup(producer.Put)
	r.producer = producer.Value()
	topic, err := r.producer.NewTopic("events", nil)
	require.NoError(t, err)
	t.Cleanup(topic.Put)
	r.topic = topic.Value()
	return r
}

func (r *rig) connect(t *testing.T) { require.NoError(t, r.producer.AddBrokers(r.cluster.Address())) }

func (r *rig) record(d kafka.Delivery) {
	if d.Err != nil {
		r.failures = append(r.failures, d.Err)
		return
	}
	record := mock.Record{Partition: d.Partition, Offset: d.Offset, Key: string(d.Key)}
	if !d.Payload.IsNil() {
		record.Value = string(d.Payload.Value().Bytes())
	}
	r.deliveries = append(r.deliveries, record)
}

func TestTenThousandMessagesAreDeliveredAndReadBack(t *testing.T) {
	r := newRig(t)
	r.connect(t)
	sent := make(map[string]string)
	for i := range 10_000 {
		key, value := fmt.Sprint("key ", i), fmt.Sprint("value\x00", i)
		sent[key] = value
		payload := kafka.NewPayload([]byte(value))
		err := r.topic.Produce(kafka.AnyPartition, []byte(key), payload)
		payload.Put()
		require.NoError(t, err)
	}
	require.NoError(t, r.producer.Flush(patience))
	require.Empty(t, r.failures)
	require.Len(t, r.deliveries, len(sent))

	stored, err := r.cluster.Read("events")
	require.NoError(t, err)
	require.Len(t, stored, len(sent))
	reported := make(map[mock.Record]bool)
	for _, record := range r.deliveries {
		reported[record] = true
	}
	for _, record := range stored {
		require.Equal(t, sent[record.Key], record.Value)
		require.True(t, reported[record], "no report has the place of %v", record)
		delete(reported, record)
	}
}

func TestKeyInsideAStructWithAPointer(t *testing.T) {
	r := newRig(t)
	r.connect(t)
	event := &struct {
		id   [2]byte
		next *int
	}{[2]byte{'i', 'd'}, new(int)}
	require.NoError(t, r.topic.Produce(0, event.id[:], sharedptr.Ptr[kafka.Payload]{}))
	require.NoError(t, r.producer.Flush(patience))
	assert.Equal(t, []mock.Record{{Key: "id"}}, r.deliveries)
}

func TestReportingOnlyErrorsStillFreesEveryPayload(t *testing.T) {
	r := newRig(t, "delivery.report.only.error", "true")
	payload := kafka.NewPayload([]byte("value"))
	defer payload.Put()
	require.NoError(t, r.topic.Produce(0, nil, payload))
	require.NoError(t, r.producer.Purge())
	r.connect(t)
	require.NoError(t, r.topic.Produce(0, nil, payload))
	require.NoError(t, r.producer.Flush(patience))
	assert.Zero(t, r.producer.InFlight())
	assert.Empty(t, r.deliveries)
	assert.Equal(t, []error{kafka.ErrPurged}, r.failures)
}

func TestBrokerDown(t *testing.T) {
	for name, test := range map[string]struct {
		settings []string
		then     func(*rig) error
		want     error
	}{
		"comes back":        {nil, func(r *rig) error { return r.cluster.Up() }, nil},
		"purged":            {nil, func(r *rig) error { return r.producer.Purge() }, kafka.ErrPurged},
		"messages time out": {[]string{"message.timeout.ms", "2000"}, func(*rig) error { return nil }, kafka.ErrMessageTimedOut},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, test.settings...)
			require.NoError(t, r.cluster.Down())
			r.connect(t)
			payload := kafka.NewPayload([]byte("shared"))
			defer payload.Put()
			for range 3 {
				require.NoError(t, r.topic.Produce(0, nil, payload))
			}
			require.ErrorIs(t, r.producer.Flush(20*time.Millisecond), kafka.ErrTimedOut)
			assert.Equal(t, 3, r.producer.InFlight())
			assert.Equal(t, 4, payload.Count())

			require.NoError(t, test.then(r))
			require.NoError(t, r.producer.Flush(patience))
			assert.Equal(t, 1, payload.Count())
			if test.want == nil {
				assert.Len(t, r.deliveries, 3)
			} else {
				assert.Equal(t, []error{test.want, test.want, test.want}, r.failures)
			}
		})
	}
}

func TestPollWaitsOnlyIfAsked(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.topic.Produce(0, []byte("gone"), sharedptr.Ptr[kafka.Payload]{}))
	assert.Zero(t, r.producer.Poll(0), "there is no broker yet")
	assert.Zero(t, r.producer.Poll(time.Microsecond))
	r.connect(t)
	assert.Positive(t, r.producer.Poll(-1))
	assert.Equal(t, []mock.Record{{Key: "gone"}}, r.deliveries)
}

func TestRefusedMessageHoldsNothing(t *testing.T) {
	r := newRig(t, "message.max.bytes", "1000")
	payload := kafka.NewPayload(make([]byte, 2000))
	defer payload.Put()
	require.ErrorContains(t, r.topic.Produce(0, nil, payload), "too large")
	assert.Equal(t, 1, payload.Count())
	assert.Zero(t, r.producer.InFlight())
}

func TestSetTellsKeyFromValue(t *testing.T) {
	leaktest.Check(t)
	conf, topicConf := kafka.NewConf(), kafka.NewTopicConf()
	defer conf.Put()
	defer topicConf.Put()
	for _, set := range []func(key, value string) error{conf.Value().Set, topicConf.Value().Set} {
		require.NoError(t, set("acks", "1"))
		require.ErrorIs(t, set("ackz", "1"), kafka.ErrUnknownKey)
		require.ErrorIs(t, set("acks\x00z", "1"), kafka.ErrUnknownKey)
		require.ErrorIs(t, set("acks", "many"), kafka.ErrInvalidValue)
		require.ErrorIs(t, set("acks", "1\x00"), kafka.ErrInvalidValue)
	}
}

func TestConfIsCopiedWhenUsed(t *testing.T) {
	leaktest.Check(t)
	conf := newConf(t, func(kafka.Delivery) {}, "enable.idempotence", "true")
	defer conf.Put()
	producer, err := kafka.NewProducer(conf.Value())
	require.NoError(t, err)
	defer producer.Put()

	// Idempotence forbids acks=1, so whatever sees this change fails.
	require.NoError(t, conf.Value().Set("acks", "1"))
	second, err := kafka.NewProducer(conf.Value())
	second.Put()
	require.ErrorContains(t, err, "acks")
	topic, err := producer.Value().NewTopic("events", nil)
	topic.Put()
	require.NoError(t, err)
}

func TestBadNamesAreRefused(t *testing.T) {
	r := newRig(t)
	require.ErrorIs(t, r.producer.AddBrokers(""), kafka.ErrInvalidValue)
	conf := kafka.NewTopicConf()
	defer conf.Put()
	for _, name := range []string{"", "a\x00b", strings.Repeat("x", 1000)} {
		topic, err := r.producer.NewTopic(name, conf.Value())
		topic.Put()
		require.Error(t, err)
	}
}
