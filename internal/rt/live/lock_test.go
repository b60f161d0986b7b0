package live

import (
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/internal/rt/goruntime"
)

type guardedTotal struct {
	lock
	total int
}

// add yields between its load and its store, so that others find the lock held.
//
//go:norace
func (g *guardedTotal) add() {
	before := g.total
	if before%8 == 0 {
		runtime.Gosched()
	}
	g.total = before + 1
}

func TestLockExcludes(t *testing.T) {
	const workers, turns = 8, 2000
	for _, processors := range []int{1, 4} {
		previous := runtime.GOMAXPROCS(processors)
		var g guardedTotal
		var wg sync.WaitGroup
		for range workers {
			wg.Go(func() {
				for range turns {
					goruntime.HideSync()
					g.enter()
					g.add()
					g.leave()
					goruntime.ShowSync()
					g.read(g.add)
				}
			})
		}
		wg.Wait()
		runtime.GOMAXPROCS(previous)
		assert.Equal(t, 2*workers*turns, g.total)
	}
}
