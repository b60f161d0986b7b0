package kafka

/*
#include <string.h>
#include <librdkafka/rdkafka.h>

extern void kafkaDelivered(rd_kafka_t *, rd_kafka_message_t *, void *);

// Only its report frees a message, so every one must be reported. This returns
// whether the user asked to hear of failures alone.
static int report_deliveries(rd_kafka_conf_t *conf) {
	const char *key = "delivery.report.only.error";
	char value[8] = "", why[64];
	size_t size = sizeof value;
	rd_kafka_conf_get(conf, key, value, &size);
	rd_kafka_conf_set(conf, key, "false", why, sizeof why);
	rd_kafka_conf_set_dr_msg_cb(conf, (void (*)(rd_kafka_t *, const rd_kafka_message_t *, void *))kafkaDelivered);
	return strcmp(value, "true") == 0;
}
*/
import "C"

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/refleak/refleak/sharedptr"
)

// A Producer sends messages. It is safe for concurrent use.
//
// If it and its topics are all put while messages are in flight, a goroutine
// goes on polling until each has its delivery report. A program that is about
// to exit must therefore call [Producer.Flush] first.
type Producer struct {
	self   sharedptr.Weak[*Producer]
	client sharedptr.Ptr[*client]
}

// A client is the C handle. It is counted apart from its Producer, because
// messages hold it too: the Producer's end means that nobody is left to poll
// for them, and the client's that they are all done.
type client struct {
	c            *C.rd_kafka_t
	onDelivery   func(Delivery)
	onlyFailures bool
	inFlight     atomic.Int64
}

// NewProducer returns a producer with a copy of conf.
func NewProducer(conf *Conf) (sharedptr.Ptr[*Producer], error) {
	own := C.rd_kafka_conf_dup(conf.c)
	onlyFailures := C.report_deliveries(own) != 0
	var why reason
	c := C.rd_kafka_new(C.RD_KAFKA_PRODUCER, own, &why[0], C.size_t(len(why)))
	if c == nil {
		C.rd_kafka_conf_destroy(own) // rd_kafka_new takes it over only on success
		return sharedptr.Ptr[*Producer]{}, fmt.Errorf("kafka: new producer: %s", &why)
	}
	p := &Producer{client: sharedptr.New(&client{c: c, onDelivery: conf.onDelivery, onlyFailures: onlyFailures}, (*client).destroy)}
	producer := sharedptr.New(p, (*Producer).destroy)
	p.self = producer.Weak()
	return producer, nil
}

func (c *client) destroy() { C.rd_kafka_destroy(c.c) }

func (p *Producer) destroy() {
	if p.InFlight() > 0 {
		go drain(p.client.Get())
	}
	p.client.Reset()
}

// drain serves the delivery reports that nobody else is left to, and puts c.
func drain(c sharedptr.Ptr[*client]) {
	defer c.Put()
	C.rd_kafka_flush(c.Value().c, milliseconds(-1))
}

// AddBrokers adds brokers from a list such as "host:9092,other:9092". It fails if none is valid.
func (p *Producer) AddBrokers(list string) error {
	cList, ok := cString(list)
	if !ok || C.rd_kafka_brokers_add(p.client.Value().c, cList) == 0 {
		return fmt.Errorf("kafka: %w: no broker address in %q", ErrInvalidValue, list)
	}
	return nil
}

// InFlight returns the number of messages whose delivery report is still to come.
func (p *Producer) InFlight() int { return int(p.client.Value().inFlight.Load()) }

// Poll serves the delivery reports and other events that are ready, and returns
// the number of events. If there is none it waits up to timeout: not at all if
// that is zero, and without limit if it is negative.
func (p *Producer) Poll(timeout time.Duration) int {
	// A report may put the last Producer, and the handle must not be destroyed from within its own callback.
	c := p.client.Get()
	defer c.Put()
	return int(C.rd_kafka_poll(c.Value().c, milliseconds(timeout)))
}

// Flush sends what is queued and polls until every message has its report, or
// fails with [ErrTimedOut]. The messages then stay in flight. timeout is as for Poll.
func (p *Producer) Flush(timeout time.Duration) error {
	c := p.client.Get()
	defer c.Put()
	if err := errorOf(C.rd_kafka_flush(c.Value().c, milliseconds(timeout))); err != nil {
		return fmt.Errorf("kafka: flush with %d messages in flight: %w", c.Value().inFlight.Load(), err)
	}
	return nil
}

// Purge gives up on the messages in flight. The next Poll or Flush reports them as failed.
func (p *Producer) Purge() error {
	return errorOf(C.rd_kafka_purge(p.client.Value().c, C.RD_KAFKA_PURGE_F_QUEUE|C.RD_KAFKA_PURGE_F_INFLIGHT))
}
