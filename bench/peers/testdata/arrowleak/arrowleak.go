// An Arrow buffer is not released
package arrowleak

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

func store(data string) error {
	b := memory.NewResizableBuffer(memory.DefaultAllocator)
	b.Resize(8)
	if copy(b.Bytes(), data) < len(data) {
		// fixed: b.Release()
		return errors.New("too long")
	}
	b.Release()
	return nil
}

func Run() {
	store("short")
	store("more than eight bytes")
}
