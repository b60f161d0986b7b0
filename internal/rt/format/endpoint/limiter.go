package endpoint

import (
	"sync"
	"time"
)

const (
	minPause = 10 * time.Second
	// pausePerWork keeps forced checks to a twentieth of the time on a large heap.
	pausePerWork = 19
)

// A limiter runs one job at a time, with a pause after each.
type limiter struct {
	running sync.Mutex
	next    time.Time
}

// do runs job and returns zero, or returns how long to wait before asking again.
func (l *limiter) do(job func()) time.Duration {
	if !l.running.TryLock() {
		return minPause
	}
	defer l.running.Unlock()
	if wait := time.Until(l.next); wait > 0 {
		return wait
	}
	start := time.Now()
	job()
	l.next = time.Now().Add(max(minPause, pausePerWork*time.Since(start)))
	return 0
}
