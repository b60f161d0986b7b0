// C memory is read after its free
package cfreed

// #include <stdlib.h>
import "C"

import (
	"bytes"
	"unsafe"
)

func encode(s string) []byte {
	text := C.CString(s)
	defer C.free(unsafe.Pointer(text))
	view := unsafe.Slice((*byte)(unsafe.Pointer(text)), len(s))
	return bytes.TrimSpace(view) // fixed: return bytes.Clone(bytes.TrimSpace(view))
}

var sent string

func Run() { sent = string(encode("hello")) }
