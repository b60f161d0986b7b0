package kafka

/*
#include <stdlib.h>
#include <librdkafka/rdkafka.h>
*/
import "C"

import (
	"runtime/cgo"
	"unsafe"

	"github.com/refleak/refleak/sharedptr"
)

// A Payload is a message's value in C memory, where librdkafka reads it
// without a copy. Any number of messages may share one.
type Payload struct {
	data unsafe.Pointer
	size int
}

// NewPayload returns a copy of value.
func NewPayload(value []byte) sharedptr.Ptr[Payload] {
	return sharedptr.New(Payload{C.CBytes(value), len(value)}, func(p Payload) { C.free(p.data) })
}

// Bytes returns the payload itself, which is good while a reference to it is held. Do not change it.
func (p Payload) Bytes() []byte { return unsafe.Slice((*byte)(p.data), p.size) }

// A Delivery reports what became of a message.
type Delivery struct {
	Topic     string
	Partition int32
	Offset    int64
	Key       []byte
	Payload   sharedptr.Ptr[Payload] // lent for the call: Get it to keep it
	Err       error                  // nil if the broker has the message
}

// A message is what librdkafka needs kept alive from Produce to the delivery report.
type message struct {
	topic   sharedptr.Ptr[*topicHandle]
	payload sharedptr.Ptr[Payload]
}

// land ends the message's flight.
func (m *message) land() {
	m.topic.Value().client.Value().inFlight.Add(-1)
	m.payload.Reset()
	m.topic.Reset()
}

//export kafkaDelivered
func kafkaDelivered(producer *C.rd_kafka_t, report *C.rd_kafka_message_t, opaque unsafe.Pointer) {
	// The field holds a number, which Go must not load as a pointer.
	id := *(*cgo.Handle)(unsafe.Pointer(&report._private))
	m := id.Value().(*message)
	id.Delete()
	defer m.land()

	topic := m.topic.Value()
	if report.err == C.RD_KAFKA_RESP_ERR_NO_ERROR && topic.client.Value().onlyFailures {
		return
	}
	d := Delivery{
		Topic:     topic.name,
		Partition: int32(report.partition),
		Offset:    int64(report.offset),
		Payload:   m.payload,
		Err:       errorOf(report.err),
	}
	if report.key != nil {
		d.Key = C.GoBytes(report.key, C.int(report.key_len))
	}
	topic.client.Value().onDelivery(d)
}
