// Package kafka is a Kafka producer over librdkafka.
//
// Every C object is behind a [sharedptr.Ptr], which the caller puts when done.
// Whatever needs another object holds a reference to it, so they may be put in
// any order, and the C objects are still destroyed in the order that librdkafka
// demands. Functions only borrow the pointers that are passed to them.
package kafka

/*
#cgo pkg-config: rdkafka
#include <librdkafka/rdkafka.h>
*/
import "C"

import (
	"errors"
	"math"
	"strings"
	"time"
	"unsafe"
)

// An Error is one of librdkafka's error codes.
type Error int

// The codes that callers most often act on.
const (
	ErrTimedOut        = Error(C.RD_KAFKA_RESP_ERR__TIMED_OUT)     // Flush ran out of time
	ErrQueueFull       = Error(C.RD_KAFKA_RESP_ERR__QUEUE_FULL)    // Poll, and produce again
	ErrMessageTimedOut = Error(C.RD_KAFKA_RESP_ERR__MSG_TIMED_OUT) // message.timeout.ms passed
	ErrPurged          = Error(C.RD_KAFKA_RESP_ERR__PURGE_QUEUE)   // Purge dropped the message unsent
)

// Errors about settings and names.
var (
	ErrUnknownKey   = errors.New("unknown key")
	ErrInvalidValue = errors.New("invalid value")
)

func (e Error) Error() string {
	return C.GoString(C.rd_kafka_err2str(C.rd_kafka_resp_err_t(e)))
}

func errorOf(code C.rd_kafka_resp_err_t) error {
	if code == C.RD_KAFKA_RESP_ERR_NO_ERROR {
		return nil
	}
	return Error(code)
}

// A reason receives librdkafka's explanation of a failure.
type reason [512]C.char

func (r *reason) String() string { return C.GoString(&r[0]) }

// cString returns s for C to read during one call. ok is false if C would see less than all of it.
func cString(s string) (c *C.char, ok bool) {
	return (*C.char)(unsafe.Pointer(&append([]byte(s), 0)[0])), !strings.Contains(s, "\x00")
}

// milliseconds converts a timeout, rounding up so that a short wait is still a wait.
func milliseconds(timeout time.Duration) C.int {
	if timeout < 0 {
		return -1
	}
	return C.int((min(timeout, math.MaxInt32*time.Millisecond) + time.Millisecond - 1) / time.Millisecond)
}
