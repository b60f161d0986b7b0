// Quickstart hands each incoming message, in a pooled buffer, to three
// consumers. One error path forgets to give its reference back.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"

	"github.com/refleak/refleak/sharedptr"
)

type buffer = sharedptr.Ptr[[]byte]

var pool = sync.Pool{New: func() any { return new([4096]byte) }}

// receive returns a message in a buffer that goes back to the pool with its last Put.
func receive(message string) buffer {
	page := pool.Get().(*[4096]byte)
	return sharedptr.New(page[:copy(page[:], message)], func([]byte) { pool.Put(page) })
}

// The consumers each take a reference of their own, and put it when done.

func checksum(shared buffer) error {
	buf := shared.Get()
	defer buf.Put()
	fmt.Printf("checksum %08x\n", crc32.ChecksumIEEE(buf.Value()))
	return nil
}

func archive(shared buffer) error {
	buf := shared.Get()
	defer buf.Put()
	fmt.Printf("archived %d bytes\n", len(buf.Value()))
	return nil
}

func index(shared buffer) error {
	buf := shared.Get()
	key, _, ok := bytes.Cut(buf.Value(), []byte("="))
	if !ok {
		return errors.New("message has no key")
	}
	fmt.Printf("indexed  %s\n", key)
	buf.Put()
	return nil
}

func dispatch(message string) error {
	buf := receive(message)
	defer buf.Put()
	return errors.Join(checksum(buf), archive(buf), index(buf))
}

func main() {
	for _, message := range []string{"colour=teal", "garbled", "size=11", "?!"} {
		if err := dispatch(message); err != nil {
			fmt.Println("skipped ", err)
		}
	}
}
