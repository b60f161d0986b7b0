// Doubleput returns a buffer to its pool twice when a message is empty, so that two later messages may share it.
package main

import (
	"bytes"
	"fmt"
	"sync"
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func release(b *bytes.Buffer) {
	b.Reset()
	buffers.Put(b)
}

func send(message string) {
	b := buffers.Get().(*bytes.Buffer)
	defer release(b)
	if message == "" {
		release(b)
		return
	}
	b.WriteString(message)
	fmt.Println(b)
}

func main() {
	send("hello")
	send("")
}
