package snapshot

import (
	"encoding/binary"
	"fmt"
	"iter"
	"strings"

	"github.com/refleak/refleak/internal/rt/report"
)

// Whatever takes a byte or two in the file and far more in memory has a limit of its own.
const (
	// MaxSize is the most that a snapshot may hold, packed or unpacked.
	MaxSize = 256 << 20
	// maxRecords bounds samples, locations, lines, functions, strings and comments together.
	maxRecords = 8 << 20
	// maxFrames bounds the frames of all stacks.
	maxFrames = 32 << 20
	// maxLabels bounds the labels of all samples, and maxSampleLabels those of one.
	maxLabels       = 16 << 20
	maxSampleLabels = 4096
)

func tooMany(limit int64, what string) error {
	return fmt.Errorf("the snapshot is too large: it has more than the limit of %s %s", report.Number(limit), what)
}

// checkLimits looks over an encoded profile, before any memory is spent on it.
func checkLimits(data []byte) error {
	var records, frames, values, labels int
	for number, body := range fields(data) {
		records++
		switch number {
		case profileComment:
			records += numbers(body) - 1
		case profileLocation:
			for number := range fields(body) {
				if number == locationLine {
					records++
				}
			}
		case profileSample:
			before := labels
			for number, body := range fields(body) {
				switch number {
				case sampleLocation:
					frames += numbers(body)
				case sampleValue:
					values += numbers(body)
				case sampleLabel:
					if labels++; labels-before > maxSampleLabels {
						return tooMany(maxSampleLabels, "labels in one sample")
					}
				}
			}
		}
		switch {
		case records > maxRecords || values > 3*maxRecords:
			return tooMany(maxRecords, "records")
		case frames > maxFrames:
			return tooMany(maxFrames, "frames")
		case labels > maxLabels:
			return tooMany(maxLabels, "labels")
		}
	}
	return nil
}

// checkComments bounds the work of decoding the comments, any number of which may be one long string.
func checkComments(comments []string) error {
	var size, records int
	for _, comment := range comments {
		if size += len(comment); size > MaxSize {
			return ErrTooLarge
		}
		if records += strings.Count(comment, ","); records > maxRecords {
			return tooMany(maxRecords, "records")
		}
	}
	return nil
}

// numbers counts the varints of a repeated field: one, unless they are packed into a body.
func numbers(body []byte) (n int) {
	for _, b := range body {
		if b < 0x80 {
			n++
		}
	}
	return max(n, 1)
}

// fields yields the number and the body, if any, of each field of a protocol
// buffer, up to the first that is malformed, where the decoder will stop too.
func fields(data []byte) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		varint := func() uint64 {
			value, n := binary.Uvarint(data)
			if n <= 0 {
				n = len(data)
			}
			data = data[n:]
			return value
		}
		for len(data) > 0 {
			var size uint64
			tag := varint()
			switch wireType := tag & 7; wireType {
			case 0:
				varint()
			case 1:
				size = 8
			case 2:
				size = varint()
			case 5:
				size = 4
			default:
				return
			}
			size = min(size, uint64(len(data)))
			if !yield(tag>>3, data[:size]) {
				return
			}
			data = data[size:]
		}
	}
}
