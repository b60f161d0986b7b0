//go:build refleak

package refcnt

import (
	"unsafe"

	"github.com/refleak/refleak/internal/rt/counter"
	"github.com/refleak/refleak/internal/rt/live"
	_ "github.com/refleak/refleak/tracker" // the tag alone starts the periodic check
)

func (c *Count) inc() {
	if c.word.Load() == 0 {
		panic(c.explain(counter.Revival))
	}
	c.word.Inc()
	c.added(1)
}

// starting comes before the count leaves zero. From then on a TryInc may
// succeed, and it must not be put down to the object's previous life.
func (c *Count) starting(owner any) {
	if c.word.Load() == 0 {
		c.record(owner)
	}
}

func (c *Count) record(owner any) {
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
		c.record(owner)
		c.added(c.Load() - 1)
	}
	live.CountKeep(unsafe.Pointer(c))
}

func (c *Count) explain(fault counter.Fault) error {
	return live.CountFault(fault, unsafe.Pointer(c))
}
