package snapshot

import (
	"bufio"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/refleak/refleak/internal/rt/report"
)

// unpack returns the profile in r, if it is small enough to decode.
func unpack(r io.Reader) ([]byte, error) {
	packed := bufio.NewReader(io.LimitReader(r, MaxSize))
	switch magic, err := packed.Peek(2); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(magic) == 0:
		return nil, fmt.Errorf("%w: it is empty", ErrForeign)
	case string(magic) != "\x1f\x8b":
		return nil, fmt.Errorf("%w: no gzipped pprof profile", ErrForeign)
	}
	var data []byte
	unpacked, err := gzip.NewReader(packed)
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(unpacked, MaxSize+1))
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the snapshot is truncated")
	case err != nil:
		return nil, fmt.Errorf("the snapshot is damaged: %w", err)
	case len(data) > MaxSize:
		return nil, ErrTooLarge
	case countRecords(data) > maxRecords:
		return nil, fmt.Errorf("the snapshot is too large: it has more than the limit of %s records", report.Number(maxRecords))
	}
	return data, nil
}

// countRecords counts the fields of a protocol buffer, up to the first that
// is malformed, where the decoder will stop too.
func countRecords(data []byte) (records int) {
	varint := func() uint64 {
		value, n := binary.Uvarint(data)
		if n <= 0 {
			n = len(data)
		}
		data = data[n:]
		return value
	}
	for ; len(data) > 0; records++ {
		var size uint64
		switch wireType := varint() & 7; wireType {
		case 0:
			varint()
		case 1:
			size = 8
		case 2:
			size = varint()
		case 5:
			size = 4
		default:
			return records
		}
		data = data[min(size, uint64(len(data))):]
	}
	return records
}
