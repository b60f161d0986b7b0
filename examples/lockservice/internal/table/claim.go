package table

import (
	"container/list"
	"context"
	"runtime/pprof"

	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/timers"
)

// A claim is an open request: first a place in a lock's queue, then its grant.
type claim struct {
	Request
	session *session
	decided chan struct{} // closed when it stops waiting

	// While it waits, its Acquire calls keep the entry alive.
	calls int
	queue *list.List
	place *list.Element

	// Once granted, it holds the entry itself.
	grant  sharedptr.Ptr[*entry]
	fence  uint64
	expiry *timers.Timer
}

func (c *claim) waiting() bool { return c.place != nil }
func (c *claim) holding() bool { return !c.grant.IsNil() }

// claimFor returns the claim that an earlier try of r made, or else queues a new one on e.
func (t *Table) claimFor(r Request, e *entry) (*claim, error) {
	s := t.session(r.Session)
	if s.claim != nil && s.latest == r {
		return s.claim, nil
	}
	if s.claim != nil || !s.admits(r) {
		return nil, ErrStale
	}
	c := &claim{Request: r, session: s, decided: make(chan struct{}), queue: &e.waiters}
	c.place = e.waiters.PushBack(c)
	s.latest, s.claim, s.outcome = r, c, undecided
	return c, nil
}

func (c *claim) leaveQueue() {
	c.queue.Remove(c.place)
	c.place = nil
	close(c.decided)
}

// grantNext gives a free lock to its first waiter.
func (t *Table) grantNext(lock sharedptr.Ptr[*entry]) {
	e := lock.Value()
	if t.closed || e.holder != nil || e.waiters.Len() == 0 {
		return
	}
	c := e.waiters.Front().Value.(*claim)
	c.leaveQueue()
	e.holder = c
	e.acquisitions++
	t.fence++
	c.fence = t.fence
	c.expiry = t.timers.AfterFunc(t.lease, func() { t.expire(c) })
	// A reference keeps the labels that it was taken under, so a report names the client and the lock.
	pprof.Do(context.Background(), pprof.Labels("client", c.Client, "lock", c.Lock), func(context.Context) {
		c.grant = lock.Get()
	})
}

func (t *Table) expire(c *claim) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A Renew or Release may have taken the mutex since the timer fired.
	if c.holding() && c.expiry.State() == timers.Fired {
		t.end(c, revoked)
	}
}

// end takes c out of its queue, or takes its grant away.
func (t *Table) end(c *claim, how outcome) {
	c.session.finish(how)
	if c.waiting() {
		c.leaveQueue()
		return
	}
	c.expiry.Stop()
	c.grant.Value().holder = nil
	t.grantNext(c.grant)
	c.grant.Reset()
}
