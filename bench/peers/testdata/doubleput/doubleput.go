// A buffer is put into a pool twice
package doubleput

import (
	"bytes"
	"sync"
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func send(message string) {
	b := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(b)
	b.Reset()
	if message == "" {
		buffers.Put(b) // fixed:
		return
	}
	b.WriteString(message)
}

func Run() {
	for range 100 {
		send("")
		send("hello")
	}
}
