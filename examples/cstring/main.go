// Cstring passes each key to C, and forgets to free its copy of those that are rejected.
//
//	refleak run ./examples/cstring
package main

// #include <stdlib.h>
// #include <string.h>
// static int valid(const char *key) { return strchr(key, ' ') == NULL; }
import "C"

import (
	"fmt"
	"unsafe"
)

// The fix is to defer the free.
func check(key string) error {
	text := C.CString(key)
	if C.valid(text) == 0 {
		return fmt.Errorf("bad key %q", key)
	}
	C.free(unsafe.Pointer(text))
	return nil
}

func main() {
	for _, key := range []string{"colour", "two words", "size"} {
		if err := check(key); err != nil {
			fmt.Println(err)
		}
	}
}
