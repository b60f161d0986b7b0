// Package mock runs librdkafka's built-in mock cluster on loopback, and reads back what it holds.
package mock

/*
#cgo pkg-config: rdkafka
#include <stdlib.h>
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

static rd_kafka_t *new_consumer(char *why, size_t size) {
	rd_kafka_conf_t *conf = rd_kafka_conf_new();
	rd_kafka_conf_set(conf, "log_level", "3", NULL, 0);
	rd_kafka_conf_set(conf, "enable.partition.eof", "true", NULL, 0);
	rd_kafka_conf_set(conf, "fetch.wait.max.ms", "10", NULL, 0);
	rd_kafka_t *consumer = rd_kafka_new(RD_KAFKA_CONSUMER, conf, why, size);
	if (consumer == NULL)
		rd_kafka_conf_destroy(conf);
	return consumer;
}
*/
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/refleak/refleak/sharedptr"
)

// Partitions is how many partitions the cluster gives a new topic.
const Partitions = 4

const (
	brokerID      = 1
	readTimeoutMS = 30_000
)

// A Cluster is one mock broker, which makes topics on demand.
type Cluster struct {
	c        *C.rd_kafka_mock_cluster_t
	consumer *C.rd_kafka_t // hosts the cluster too
}

// A Record is a stored message.
type Record struct {
	Partition  int32
	Offset     int64
	Key, Value string
}

// New starts a cluster.
func New() (sharedptr.Ptr[*Cluster], error) {
	var why [512]C.char
	consumer := C.new_consumer(&why[0], C.size_t(len(why)))
	if consumer == nil {
		return sharedptr.Ptr[*Cluster]{}, fmt.Errorf("mock cluster: %s", C.GoString(&why[0]))
	}
	c := C.rd_kafka_mock_cluster_new(consumer, 1)
	if c == nil {
		C.rd_kafka_destroy(consumer)
		return sharedptr.Ptr[*Cluster]{}, errors.New("mock cluster: cannot listen on loopback")
	}
	return sharedptr.New(&Cluster{c, consumer}, func(c *Cluster) {
		C.rd_kafka_mock_cluster_destroy(c.c)
		C.rd_kafka_destroy(c.consumer)
	}), nil
}

// Address returns the broker's host and port.
func (c *Cluster) Address() string { return C.GoString(C.rd_kafka_mock_cluster_bootstraps(c.c)) }

// Down makes the broker drop its connections and refuse new ones.
func (c *Cluster) Down() error { return errorOf(C.rd_kafka_mock_broker_set_down(c.c, brokerID)) }

// Up undoes Down.
func (c *Cluster) Up() error { return errorOf(C.rd_kafka_mock_broker_set_up(c.c, brokerID)) }

// Read fetches all of a topic's records from the broker, as a consumer.
func (c *Cluster) Read(name string) ([]Record, error) {
	C.rd_kafka_brokers_add(c.consumer, C.rd_kafka_mock_cluster_bootstraps(c.c))
	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	topic := C.rd_kafka_topic_new(c.consumer, cName, nil)
	if topic == nil {
		return nil, fmt.Errorf("mock cluster: cannot open topic %q", name)
	}
	defer C.rd_kafka_topic_destroy(topic)
	queue := C.rd_kafka_queue_new(c.consumer)
	defer C.rd_kafka_queue_destroy(queue)
	for partition := range C.int32_t(Partitions) {
		if C.rd_kafka_consume_start_queue(topic, partition, C.RD_KAFKA_OFFSET_BEGINNING, queue) != 0 {
			return nil, fmt.Errorf("mock cluster: cannot read partition %d of %q", partition, name)
		}
		defer C.rd_kafka_consume_stop(topic, partition)
	}
	return readToEnd(queue)
}

func readToEnd(queue *C.rd_kafka_queue_t) (records []Record, err error) {
	for ended := 0; ended < Partitions && err == nil; {
		m := C.rd_kafka_consume_queue(queue, readTimeoutMS)
		if m == nil {
			return nil, errorOf(C.RD_KAFKA_RESP_ERR__TIMED_OUT)
		}
		if m.err == C.RD_KAFKA_RESP_ERR__PARTITION_EOF {
			ended++
		} else if err = errorOf(m.err); err == nil {
			key, value := C.GoStringN((*C.char)(m.key), C.int(m.key_len)), C.GoStringN((*C.char)(m.payload), C.int(m.len))
			records = append(records, Record{int32(m.partition), int64(m.offset), key, value})
		}
		C.rd_kafka_message_destroy(m)
	}
	return records, err
}

func errorOf(code C.rd_kafka_resp_err_t) error {
	if code == C.RD_KAFKA_RESP_ERR_NO_ERROR {
		return nil
	}
	return fmt.Errorf("mock cluster: %s", C.GoString(C.rd_kafka_err2str(code)))
}
