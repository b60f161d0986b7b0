package kafka

/*
#include <stdint.h>
#include <librdkafka/rdkafka.h>

// The last error is kept per thread, so it has to be read within the same C call.

static rd_kafka_topic_t *new_topic(rd_kafka_t *client, const char *name, rd_kafka_topic_conf_t *conf, rd_kafka_resp_err_t *err) {
	rd_kafka_topic_t *topic = rd_kafka_topic_new(client, name, conf);
	*err = rd_kafka_last_error();
	return topic;
}

static rd_kafka_resp_err_t produce(rd_kafka_topic_t *topic, int32_t partition, void *payload, size_t size,
		const char *key, size_t key_size, uintptr_t message) {
	if (rd_kafka_produce(topic, partition, 0, payload, size, key, key_size, (void *)message) != 0)
		return rd_kafka_last_error();
	return RD_KAFKA_RESP_ERR_NO_ERROR;
}
*/
import "C"

import (
	"fmt"
	"runtime/cgo"
	"unsafe"

	"github.com/refleak/refleak/sharedptr"
)

// AnyPartition leaves the choice of partition to the topic's partitioner.
const AnyPartition = -1

// A Topic is where a [Producer] sends messages. It holds that producer, and is safe for concurrent use.
type Topic struct {
	producer sharedptr.Ptr[*Producer]
	handle   sharedptr.Ptr[*topicHandle]
}

// A topicHandle is the C handle, which must be destroyed before its client.
type topicHandle struct {
	c      *C.rd_kafka_topic_t
	name   string
	client sharedptr.Ptr[*client]
}

// NewTopic returns the named topic, with a copy of conf, or the producer's
// settings if conf is nil. librdkafka ignores conf if the topic is already open.
func (p *Producer) NewTopic(name string, conf *TopicConf) (sharedptr.Ptr[*Topic], error) {
	var none sharedptr.Ptr[*Topic]
	cName, ok := cString(name)
	if !ok || name == "" {
		return none, fmt.Errorf("kafka: %w: topic name %q", ErrInvalidValue, name)
	}
	producer, ok := p.self.Get()
	if !ok {
		panic("kafka: NewTopic on a destroyed Producer")
	}
	var own *C.rd_kafka_topic_conf_t
	if conf != nil {
		own = C.rd_kafka_topic_conf_dup(conf.c) // rd_kafka_topic_new takes it over, even on failure
	}
	var code C.rd_kafka_resp_err_t
	c := C.new_topic(p.client.Value().c, cName, own, &code)
	if c == nil {
		producer.Put()
		return none, fmt.Errorf("kafka: topic %q: %w", name, Error(code))
	}
	handle := sharedptr.New(&topicHandle{c, name, p.client.Get()}, (*topicHandle).destroy)
	return sharedptr.New(&Topic{producer, handle}, (*Topic).destroy), nil
}

func (t *Topic) destroy() {
	t.handle.Reset()
	t.producer.Reset()
}

func (h *topicHandle) destroy() {
	C.rd_kafka_topic_destroy(h.c)
	h.client.Reset()
}

// Produce queues a message, without waiting. The key may be nil, and is copied.
// The payload is not: the message holds it until its delivery report. A nil
// payload is a tombstone. If Produce fails, there is no report.
func (t *Topic) Produce(partition int32, key []byte, payload sharedptr.Ptr[Payload]) error {
	var value Payload
	if !payload.IsNil() {
		value = payload.Value()
	}
	h := t.handle.Value()
	m := &message{topic: t.handle.Get(), payload: payload.Get()}
	h.client.Value().inFlight.Add(1)
	id := cgo.NewHandle(m)
	// As an unsafe.Pointer, a key that is part of a struct would have cgo check that whole struct for Go pointers.
	cKey := (*C.char)(unsafe.Pointer(unsafe.SliceData(key)))
	code := C.produce(h.c, C.int32_t(partition), value.data, C.size_t(value.size), cKey, C.size_t(len(key)), C.uintptr_t(id))
	if err := errorOf(code); err != nil {
		id.Delete()
		m.land()
		return fmt.Errorf("kafka: produce to %q: %w", h.name, err)
	}
	return nil
}
