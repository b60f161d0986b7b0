//go:build refleak

package refcnt

import (
	"unsafe"

	"github.com/refleak/refleak/internal/counter"
	"github.com/refleak/refleak/internal/live"
	_ "github.com/refleak/refleak/tracker" // the tag alone starts the periodic check
)

func (c *Count) inc() {
	if c.word.Load() == 0 {
		panic(c.explain(counter.Revival))
	}
	c.word.Inc()
	c.added(1)
}

func (c *Count) started(owner any) {
	var bytes int64
	if _, isName := owner.(string); !isName {
		bytes = live.SizeOf(&owner)
	}
	live.CountInit(unsafe.Pointer(c), owner, bytes)
}

func (c *Count) added(n int) { live.CountAdd(unsafe.Pointer(c), int64(n)) }

func (c *Count) dropping() {
	if c.word.Load() == 0 {
		panic(c.explain(counter.Underflow))
	}
	live.CountDrop(unsafe.Pointer(c), 1)
}

func (c *Count) keep() {
	if owner := live.PassedOver(unsafe.Pointer(c)); owner != nil && c.Load() > 0 {
		defer live.TrackAll()()
		c.started(owner)
		c.added(c.Load() - 1)
	}
	live.CountKeep(unsafe.Pointer(c))
}

func (c *Count) explain(fault counter.Fault) error {
	return live.CountFault(fault, unsafe.Pointer(c))
}
