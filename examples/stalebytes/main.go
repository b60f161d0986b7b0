// Stalebytes sends one user's greeting to another, since it returns the bytes of a buffer that it has put back.
//
//	refleak run -sanitize ./examples/stalebytes
package main

import (
	"bytes"
	"fmt"
	"sync"
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// The fix is to return bytes.Clone(b.Bytes()).
func greeting(name string) []byte {
	b := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(b)
	b.Reset()
	b.WriteString("hello, " + name)
	return b.Bytes()
}

func main() {
	// Without refleak, Alice is sent "hello, Carol".
	alice := greeting("Alice")
	greeting("Carol")
	fmt.Printf("to alice: %s\n", alice)
}
