// Package table is the lock server's state: who holds each lock, and who waits.
package table

import (
	"container/list"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/timers"
)

// The errors of a Table.
var (
	ErrUnknownLock = errors.New("nobody holds the lock")
	ErrNotHolder   = errors.New("the lock is held by another")
	ErrStale       = errors.New("the request has ended, or its session has another open")
	ErrClosed      = errors.New("the server is shutting down")
)

const leaseTick = 10 * time.Millisecond

// A Request names one acquisition. A session has one request open at a time,
// and numbers them upward, which is how a retry is told from a new request.
type Request struct {
	Lock, Client      string
	Session, Sequence uint64
}

// Stat describes a lock. It is zero for one that nobody holds or waits for.
type Stat struct {
	Acquisitions uint64 // since the lock was last unused
	Holder       string // the client's name
	Waiters      int
}

// A Table is a set of named locks, safe for concurrent use.
type Table struct {
	lease  time.Duration
	timers *timers.Manager

	mu       sync.Mutex // guards all entries, claims and sessions too, and is held for every Put
	entries  map[string]sharedptr.Weak[*entry]
	sessions map[uint64]*session
	fence    uint64
	closed   bool
}

// An entry is a lock in use. Each Acquire call holds a reference to it, and so does the grant.
type entry struct {
	holder       *claim
	waiters      list.List // of *claim
	acquisitions uint64
}

// New returns an empty Table whose grants last for lease unless they are renewed.
func New(lease time.Duration) *Table {
	return &Table{
		lease:    lease,
		timers:   timers.New(timers.Wheel(leaseTick)),
		entries:  make(map[string]sharedptr.Weak[*entry]),
		sessions: make(map[uint64]*session),
		// Starting from the time keeps fences rising across a restart.
		fence: uint64(time.Now().UnixNano()),
	}
}

// Acquire waits for the lock and returns the grant's fencing number. A retry
// shares the place in the queue, or the grant, of the first try.
func (t *Table) Acquire(ctx context.Context, r Request) (fence uint64, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return 0, ErrClosed
	}
	lock := t.open(r.Lock)
	defer lock.Put()

	c, err := t.claimFor(r, lock.Value())
	if err != nil {
		return 0, err
	}
	t.grantNext(lock)
	if c.waiting() {
		t.wait(ctx, c)
	}
	switch {
	case c.holding():
		return c.fence, nil
	case t.closed:
		return 0, ErrClosed
	case ctx.Err() != nil:
		return 0, ctx.Err()
	default:
		return 0, ErrStale
	}
}

// open returns a new reference to the named entry, which it makes if need be.
func (t *Table) open(name string) sharedptr.Ptr[*entry] {
	if lock, ok := t.entries[name].Get(); ok {
		return lock
	}
	lock := sharedptr.New(new(entry), func(*entry) { delete(t.entries, name) })
	t.entries[name] = lock.Weak()
	return lock
}

// wait releases the table's mutex until c is decided or ctx ends.
func (t *Table) wait(ctx context.Context, c *claim) {
	c.calls++
	t.mu.Unlock()
	select {
	case <-c.decided:
	case <-ctx.Done():
	}
	t.mu.Lock()
	if c.calls--; c.calls == 0 && c.waiting() {
		t.end(c, interrupted)
	}
}

// Renew starts the lease of r afresh.
func (t *Table) Renew(r Request) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	c, err := t.holder(r)
	if err != nil {
		return err
	}
	c.expiry.Reset(t.lease)
	return nil
}

// Release frees the lock that r holds, for the next waiter. A retry succeeds again.
func (t *Table) Release(r Request) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.sessions[r.Session]; s != nil && s.latest == r && s.outcome == released {
		return nil
	}
	c, err := t.holder(r)
	if err != nil {
		return err
	}
	t.end(c, released)
	return nil
}

// holder returns the claim of r, if it holds its lock.
func (t *Table) holder(r Request) (*claim, error) {
	lock, ok := t.entries[r.Lock].Get()
	if !ok {
		return nil, ErrUnknownLock
	}
	defer lock.Put()
	switch c := lock.Value().holder; {
	case c == nil:
		return nil, ErrUnknownLock
	case c.Request != r:
		return nil, ErrNotHolder
	default:
		return c, nil
	}
}

// Cancel ends r, whether it is waiting, granted or has yet to arrive.
func (t *Table) Cancel(r Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch s := t.session(r.Session); {
	case s.claim != nil && s.latest == r:
		t.end(s.claim, revoked)
	case s.claim == nil && s.admits(r):
		s.latest = r
		s.finish(revoked)
	}
}

// Stat describes the named lock.
func (t *Table) Stat(name string) Stat {
	t.mu.Lock()
	defer t.mu.Unlock()
	lock, ok := t.entries[name].Get()
	if !ok {
		return Stat{}
	}
	defer lock.Put()
	e := lock.Value()
	stat := Stat{Acquisitions: e.acquisitions, Waiters: e.waiters.Len()}
	if e.holder != nil {
		stat.Holder = e.holder.Client
	}
	return stat
}

// Len returns the number of locks in use.
func (t *Table) Len() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.entries)
}

// Close ends every grant and every wait.
func (t *Table) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	t.timers.Close()
	for _, s := range t.sessions {
		if s.claim != nil {
			t.end(s.claim, revoked)
		}
	}
}
