// Command produce sends each line of its input to a Kafka topic.
package main

import (
	"bufio"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/refleak/refleak/examples/kafka"
	"github.com/refleak/refleak/examples/kafka/internal/mock"
)

// maxLine is above librdkafka's default limit on a message, which then gives the error.
const maxLine = 16 << 20

type options struct {
	brokers, topic string
	timeout        time.Duration
	settings       []string
}

func main() {
	var opts options
	flag.StringVar(&opts.brokers, "brokers", "", "`host:port,...` (default: a mock cluster on loopback)")
	flag.StringVar(&opts.topic, "topic", "demo", "the topic's `name`")
	flag.DurationVar(&opts.timeout, "timeout", 10*time.Second, "how long to wait for the brokers")
	flag.Func("X", "a librdkafka property as `key=value`; may be repeated", func(setting string) error {
		if !strings.Contains(setting, "=") {
			return errors.New("want key=value")
		}
		opts.settings = append(opts.settings, setting)
		return nil
	})
	flag.Parse()
	if err := run(opts, os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "produce:", err)
		os.Exit(1)
	}
}

func run(opts options, in io.Reader, out io.Writer) error {
	if opts.brokers == "" {
		cluster, err := mock.New()
		if err != nil {
			return err
		}
		defer cluster.Put()
		opts.brokers = cluster.Value().Address()
	}

	conf := kafka.NewConf()
	defer conf.Put()
	for _, setting := range append([]string{"bootstrap.servers=" + opts.brokers}, opts.settings...) {
		key, value, _ := strings.Cut(setting, "=")
		if err := conf.Value().Set(key, value); err != nil {
			return err
		}
	}
	var delivered, failed int
	var firstFailure error
	conf.Value().OnDelivery(func(d kafka.Delivery) {
		if d.Err == nil {
			delivered++
			return
		}
		failed++
		firstFailure = cmp.Or(firstFailure, d.Err)
	})

	producer, err := kafka.NewProducer(conf.Value())
	if err != nil {
		return err
	}
	defer producer.Put()
	err = sendLines(producer.Value(), opts, in)
	if flushErr := producer.Value().Flush(opts.timeout); flushErr != nil {
		err = errors.Join(err, flushErr, producer.Value().Purge(), producer.Value().Flush(-1))
	}
	fmt.Fprintf(out, "%d delivered, %d failed\n", delivered, failed)
	return cmp.Or(err, firstFailure)
}

func sendLines(producer *kafka.Producer, opts options, in io.Reader) error {
	topic, err := producer.NewTopic(opts.topic, nil)
	if err != nil {
		return err
	}
	defer topic.Put()
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		if err := send(producer, topic.Value(), lines.Bytes(), opts.timeout); err != nil {
			return err
		}
	}
	return lines.Err()
}

// send produces one message, waiting up to timeout for room in the queue.
func send(producer *kafka.Producer, topic *kafka.Topic, line []byte, timeout time.Duration) error {
	payload := kafka.NewPayload(line)
	defer payload.Put()
	producer.Poll(0)
	for deadline := time.Now().Add(timeout); ; producer.Poll(10 * time.Millisecond) {
		err := topic.Produce(kafka.AnyPartition, nil, payload)
		if !errors.Is(err, kafka.ErrQueueFull) || timeout >= 0 && time.Now().After(deadline) {
			return err
		}
	}
}
