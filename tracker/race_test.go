//go:build refleak && race

package tracker_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/internal/testenv/isolate"
	"github.com/refleak/refleak/sharedptr"
)

// With one processor the two goroutines use the same shards, one after the other.
func TestTheListHidesNoRace(t *testing.T) {
	if !isolate.Child(t) {
		out, _ := isolate.Output(t, "GOMAXPROCS=1")
		assert.Contains(t, out, "WARNING: DATA RACE")
		return
	}
	var racy int
	track := func() {
		sharedptr.New(1, nil).Put()
		for range 100 { // enough to share shards, too few to overflow the detector's history
			newCounted().refs.Dec()
		}
	}
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() {
			track()
			racy++
			track()
		})
	}
	wg.Wait()
}

func TestChecksDoNotRaceWithThePeriodicOne(t *testing.T) {
	isolate.Run(t, func() {
		defer sharedptr.New(1, nil).Put()
		defer newCounted().refs.Dec()
		for range 200 {
			assert.Len(t, checked(), 2)
		}
	}, "REFLEAK=interval=1ms")
}
