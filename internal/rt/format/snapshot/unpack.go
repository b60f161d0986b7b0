package snapshot

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
)

// Unpack returns the profile in r, if it is small enough to decode.
func Unpack(r io.Reader) ([]byte, error) {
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
	}
	return data, checkLimits(data)
}
