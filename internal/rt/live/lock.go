package live

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/refleak/refleak/internal/rt/goruntime"
)

// A lock is the mutex of one shard. It does not order users' goroutines in the
// eyes of the race detector.
//
// Left alone it costs one fenced instruction. A sync.Mutex costs two, and makes a
// tracked Get and Put a sixth slower. The price is that nobody wakes the first
// in line, which polls; a holder is never long.
type lock struct {
	held atomic.Uint32
	line sync.Mutex
}

// enter locks for a hook, which has called HideSync.
//
//go:norace
func (l *lock) enter() {
	if !l.held.CompareAndSwap(0, 1) {
		l.wait()
	}
}

// wait locks after those that are waiting already.
//
//go:norace
func (l *lock) wait() {
	const pollsPerYield = 512
	l.line.Lock()
	for polls := 1; l.held.Load() != 0 || !l.held.CompareAndSwap(0, 1); polls++ {
		if polls%pollsPerYield == 0 {
			runtime.Gosched() // the holder may need this processor
		}
	}
	l.line.Unlock()
}

//go:norace
func (l *lock) leave() {
	goruntime.Publish()
	goruntime.StoreRelease(&l.held, 0)
}

// read runs f under the lock, for a reader. A reader always joins the line, so
// that it cannot starve a hook by locking page after page.
func (l *lock) read(f func()) {
	goruntime.HideSync()
	l.wait()
	goruntime.ShowSync()
	goruntime.Observe()
	f()
	goruntime.HideSync()
	l.leave() // Len may overlap a census, so readers must be ordered too
	goruntime.ShowSync()
}
