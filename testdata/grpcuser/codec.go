// Package codec uses gRPC's pooled buffers, and knows nothing of refleak. A
// comment marks each line that refleak test must name.
package codec

import (
	"errors"

	"google.golang.org/grpc/mem"
)

// Marshal returns the message in a pooled buffer, which the caller must free.
func Marshal(message []byte) mem.BufferSlice {
	return mem.BufferSlice{mem.Copy(message, mem.DefaultBufferPool())}
}

// Unmarshal returns the message's first byte. It only borrows data.
func Unmarshal(data mem.BufferSlice) (byte, error) {
	whole := data.MaterializeToBuffer(mem.DefaultBufferPool()) // want lost
	first := whole.ReadOnlyData()[0]
	if first == 0 {
		return 0, errors.New("no version")
	}
	whole.Free()
	return first, nil
}
