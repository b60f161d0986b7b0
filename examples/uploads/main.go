// Uploads is a service that counts references to its buffers by hand, and imports nothing of refleak.
// It leaks a buffer for each upload that is not JSON.
//
//	refleak build -o bin/uploads ./examples/uploads
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"log"
	"net/http"
	"sync"
	"sync/atomic"
)

type Buffer struct {
	refs atomic.Int32
	data bytes.Buffer
}

var buffers = sync.Pool{New: func() any { return new(Buffer) }}

func NewBuffer() *Buffer {
	b := buffers.Get().(*Buffer)
	b.refs.Store(1)
	return b
}

func (b *Buffer) Retain() { b.refs.Add(1) }

func (b *Buffer) Release() {
	if b.refs.Add(-1) == 0 {
		b.data.Reset()
		buffers.Put(b)
	}
}

func upload(w http.ResponseWriter, r *http.Request) {
	body := NewBuffer()
	if _, err := body.data.ReadFrom(http.MaxBytesReader(w, r.Body, 1<<20)); err != nil || !json.Valid(body.data.Bytes()) {
		http.Error(w, "want JSON", http.StatusBadRequest)
		return
	}
	log.Printf("received %d bytes", body.data.Len())
	body.Release()
}

func main() {
	address := flag.String("listen", "localhost:8080", "serve uploads at this `address`")
	flag.Parse()
	log.Fatal(http.ListenAndServe(*address, http.HandlerFunc(upload)))
}
