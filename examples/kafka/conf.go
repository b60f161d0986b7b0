package kafka

// #include <librdkafka/rdkafka.h>
import "C"

import (
	"fmt"
	"log/slog"

	"github.com/refleak/refleak/sharedptr"
)

// A Conf is the settings of a [Producer]. It is copied when used, so later
// changes do not reach that producer. It is not safe for concurrent use.
type Conf struct {
	c          *C.rd_kafka_conf_t
	onDelivery func(Delivery)
}

// NewConf returns librdkafka's default settings.
func NewConf() sharedptr.Ptr[*Conf] {
	return sharedptr.New(&Conf{C.rd_kafka_conf_new(), logFailure}, func(conf *Conf) { C.rd_kafka_conf_destroy(conf.c) })
}

// Set sets one of librdkafka's properties. It fails with [ErrUnknownKey] or [ErrInvalidValue].
func (conf *Conf) Set(key, value string) error {
	return set(key, value, func(key, value *C.char, why *reason) C.rd_kafka_conf_res_t {
		return C.rd_kafka_conf_set(conf.c, key, value, &why[0], C.size_t(len(why)))
	})
}

// OnDelivery has report called once for each message, from [Producer.Poll] or
// [Producer.Flush]. Without it, failures are logged. report must not panic.
// Under delivery.report.only.error, it is called only for failures.
func (conf *Conf) OnDelivery(report func(Delivery)) { conf.onDelivery = report }

func logFailure(d Delivery) {
	if d.Err != nil {
		slog.Error("kafka: message not delivered", "topic", d.Topic, "error", d.Err)
	}
}

// A TopicConf is the settings of a [Topic]. Like a [Conf], it is copied when used.
type TopicConf struct {
	c *C.rd_kafka_topic_conf_t
}

// NewTopicConf returns librdkafka's default topic settings.
func NewTopicConf() sharedptr.Ptr[*TopicConf] {
	return sharedptr.New(&TopicConf{C.rd_kafka_topic_conf_new()}, func(conf *TopicConf) { C.rd_kafka_topic_conf_destroy(conf.c) })
}

// Set sets one of librdkafka's topic properties. It fails with [ErrUnknownKey] or [ErrInvalidValue].
func (conf *TopicConf) Set(key, value string) error {
	return set(key, value, func(key, value *C.char, why *reason) C.rd_kafka_conf_res_t {
		return C.rd_kafka_topic_conf_set(conf.c, key, value, &why[0], C.size_t(len(why)))
	})
}

func set(key, value string, apply func(key, value *C.char, why *reason) C.rd_kafka_conf_res_t) error {
	cKey, ok := cString(key)
	if !ok {
		return fmt.Errorf("kafka: %w %q", ErrUnknownKey, key)
	}
	cValue, ok := cString(value)
	if !ok {
		return fmt.Errorf("kafka: %w for %q: it contains a NUL", ErrInvalidValue, key)
	}
	var why reason
	switch apply(cKey, cValue, &why) {
	case C.RD_KAFKA_CONF_OK:
		return nil
	case C.RD_KAFKA_CONF_UNKNOWN:
		return fmt.Errorf("kafka: %w %q", ErrUnknownKey, key)
	default:
		return fmt.Errorf("kafka: %w for %q: %s", ErrInvalidValue, key, &why)
	}
}
