package lockservice

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/refleak/refleak/examples/lockservice/internal/lockpb"
	"github.com/refleak/refleak/timers"
)

const renewalsPerTerm = 3

// A Lease is a held lock.
type Lease struct {
	client  *Client
	request *lockpb.Request
	fence   uint64
	term    time.Duration
	held    context.Context
	giveUp  context.CancelFunc

	mu       sync.Mutex
	renewal  *timers.Timer
	lapse    *timers.Timer
	released bool
}

// newLease keeps alive a grant whose term began no earlier than since.
func newLease(c *Client, request *lockpb.Request, fence uint64, since time.Time, term time.Duration) *Lease {
	l := &Lease{client: c, request: request, fence: fence, term: term}
	l.held, l.giveUp = context.WithCancel(c.life)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.renewal = c.timers.Every(max(term/renewalsPerTerm, renewalTick), l.renew)
	l.lapse = c.timers.AfterFunc(l.trustFrom(since), l.end)
	return l
}

// trustFrom returns how much longer a term that began at since can be relied
// on. The wheel may be two ticks late, and the holder must hear first.
func (l *Lease) trustFrom(since time.Time) time.Duration {
	return l.term - time.Since(since) - 2*renewalTick
}

// Fence returns a number that is higher than that of every earlier grant. Send
// it with each write, so that the receiver can refuse a holder that has lapsed.
func (l *Lease) Fence() uint64 { return l.fence }

// Done is closed when the lock can no longer be relied on: it was released or
// could not be renewed in time, or the Client was closed.
func (l *Lease) Done() <-chan struct{} { return l.held.Done() }

// Release frees the lock. It returns [ErrUnknownLock] or [ErrNotHolder] if the
// lock was released before, or the lease ran out.
func (l *Lease) Release(ctx context.Context) error {
	l.end()
	if _, err := l.client.locks.Release(ctx, l.request); err != nil {
		return fromWire("release", l.request.GetLock(), err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.released { // the server took this call for a retry
		return fromWire("release", l.request.GetLock(), ErrUnknownLock)
	}
	l.released = true
	l.client.recycle(l.request)
	return nil
}

func (l *Lease) renew() {
	asked := time.Now()
	_, err := l.client.locks.Renew(l.held, l.request)
	if err = fromWire("renew", l.request.GetLock(), err); errors.Is(err, ErrUnknownLock) || errors.Is(err, ErrNotHolder) {
		l.end()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil && l.held.Err() == nil {
		l.lapse.Reset(l.trustFrom(asked))
	}
}

func (l *Lease) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.giveUp()
	l.renewal.Stop()
	l.lapse.Stop()
}
