// A pooled buffer is read after its Put
package stalebytes

import (
	"bytes"
	"sync"
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func greeting(name string) []byte {
	b := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(b)
	b.Reset()
	b.WriteString("hello, " + name)
	return b.Bytes() // fixed: return bytes.Clone(b.Bytes())
}

var sent string

func Run() {
	for range 100 {
		alice := greeting("Alice")
		greeting("Carol")
		sent = string(alice)
	}
}
