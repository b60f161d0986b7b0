// The same, by another goroutine
package staleshared

import (
	"bytes"
	"sync"
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func greet(name string, out chan<- []byte) {
	b := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(b)
	b.Reset()
	b.WriteString("hello, " + name)
	out <- b.Bytes() // fixed: out <- bytes.Clone(b.Bytes())
}

var sent string

func Run() {
	out := make(chan []byte, 100)
	var writer sync.WaitGroup
	writer.Go(func() {
		for message := range out {
			sent = string(message)
		}
	})
	for range 100 {
		greet("Alice", out)
	}
	close(out)
	writer.Wait()
}
