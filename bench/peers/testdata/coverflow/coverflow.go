// C code writes past its block
package coverflow

// #include <stdlib.h>
// static void terminate(char *text, int length) { text[length] = 0; }
import "C"

func Run() {
	const length = 10
	text := C.malloc(length) // fixed: text := C.malloc(length + 1)
	defer C.free(text)
	C.terminate((*C.char)(text), length)
}
