package refcnt

import "sync"

// Locked is a [Count] whose every operation runs under a mutex of its own. The
// zero Locked is dead: call Init first. It must not be copied.
type Locked struct {
	mu    sync.Mutex
	count Count
}

// Init sets a dead count to one reference. See [Count.Init].
func (l *Locked) Init(owner any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count.Init(owner)
}

// Inc adds a reference. The caller must hold one already.
func (l *Locked) Inc() { l.Add(1) }

// Add adds n references. It panics if n is negative.
func (l *Locked) Add(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count.Add(n)
}

// TryInc adds a reference and returns true, unless the count is zero.
func (l *Locked) TryInc() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.count.TryInc()
}

// Dec gives up a reference, and reports whether it was the last.
func (l *Locked) Dec() (last bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.count.Dec()
}

// DecAndLock is Dec, but reaches zero only with mu held, and then returns with
// mu still held. See [Count.DecAndLock].
func (l *Locked) DecAndLock(mu sync.Locker) (last bool) {
	// A look-up takes mu and then l.mu, so l.mu must be free while this waits for mu.
	return !l.decUnlessLast() && lockIfLast(mu, l.Dec)
}

func (l *Locked) decUnlessLast() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.count.Load() > 1 && !l.count.Dec()
}

// Load returns the number of references.
func (l *Locked) Load() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.count.Load()
}

// Keep says that the object is meant to last as long as the process. See [Count.Keep].
func (l *Locked) Keep() { l.count.Keep() }
