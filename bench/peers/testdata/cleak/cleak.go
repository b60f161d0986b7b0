// A C string is not freed
package cleak

// #include <stdlib.h>
// #include <string.h>
import "C"

import "unsafe"

func measure(s string) int {
	text := C.CString(s)
	n := int(C.strlen(text))
	if n > 8 {
		// fixed: C.free(unsafe.Pointer(text))
		return -1
	}
	C.free(unsafe.Pointer(text))
	return n
}

func Run() {
	for range 100 {
		measure("short")
		measure("more than eight bytes")
	}
}
