package lockservice

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/refleak/refleak/examples/lockservice/internal/lockpb"
	"github.com/refleak/refleak/examples/lockservice/internal/table"
	"github.com/refleak/refleak/timers"
)

const (
	// retryPolicy has gRPC repeat a call whose connection broke; the server recognises the repeat.
	retryPolicy = `{"methodConfig": [{"name": [{}], "retryPolicy": {
		"maxAttempts": 5, "initialBackoff": "0.05s", "maxBackoff": "1s", "backoffMultiplier": 3,
		"retryableStatusCodes": ["UNAVAILABLE"]}}]}`

	cancelTimeout = 10 * time.Second
	renewalTick   = 5 * time.Millisecond
)

// Stat describes a lock: its Acquisitions, Holder and Waiters. The server
// forgets a lock that nobody holds or waits for, so all three are then zero.
type Stat = table.Stat

// A Client takes locks from one server. It is safe for concurrent use. Locks
// are not reentrant: a second Acquire waits, even on the same Client.
type Client struct {
	name    string
	conn    *grpc.ClientConn
	locks   lockpb.LocksClient
	timers  *timers.Manager
	life    context.Context
	endLife context.CancelFunc

	mu   sync.Mutex
	idle []session
}

// A session numbers requests, and has one open at a time.
type session struct{ id, sequence uint64 }

// NewClient returns a Client that the server knows by name. It connects on
// first use, in plain text unless opts say otherwise.
func NewClient(address, name string, opts ...grpc.DialOption) (*Client, error) {
	if !validName(name) {
		return nil, ErrBadName
	}
	conn, err := grpc.NewClient(address, append([]grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultServiceConfig(retryPolicy),
	}, opts...)...)
	if err != nil {
		return nil, err
	}
	c := &Client{name: name, conn: conn, locks: lockpb.NewLocksClient(conn)}
	c.timers = timers.New(timers.Wheel(renewalTick), timers.Executor(func(task func()) { go task() }))
	c.life, c.endLife = context.WithCancel(context.Background())
	return c, nil
}

// Acquire waits until the lock is granted or ctx ends. The Client renews the
// lease until [Lease.Release].
func (c *Client) Acquire(ctx context.Context, lock string) (*Lease, error) {
	if !validName(lock) {
		return nil, ErrBadName
	}
	request := c.newRequest(lock)
	asked := time.Now()
	grant, err := c.locks.Acquire(ctx, request)
	term := grant.GetLease().AsDuration()
	if err == nil && time.Since(asked) > term/renewalsPerTerm {
		// The lease began at some unknown point of the wait.
		asked = time.Now()
		_, err = c.locks.Renew(ctx, request)
	}
	if err != nil {
		go c.cancel(request)
		return nil, fromWire("acquire", lock, err)
	}
	return newLease(c, request, grant.GetFence(), asked, term), nil
}

// cancel frees a grant that may have crossed with the caller's giving up. If
// that fails too, the lease runs out.
func (c *Client) cancel(request *lockpb.Request) {
	ctx, stop := context.WithTimeout(c.life, cancelTimeout)
	defer stop()
	if _, err := c.locks.Cancel(ctx, request); err == nil {
		c.recycle(request)
	}
}

// Stat describes a lock.
func (c *Client) Stat(ctx context.Context, lock string) (Stat, error) {
	if !validName(lock) {
		return Stat{}, ErrBadName
	}
	reply, err := c.locks.Stat(ctx, &lockpb.StatRequest{Lock: lock})
	stat := Stat{Acquisitions: reply.GetAcquisitions(), Holder: reply.GetHolder(), Waiters: int(reply.GetWaiters())}
	return stat, fromWire("stat", lock, err)
}

// Close drops the connection. Work under an unreleased lock may still be going
// on, so the server frees that lock only when its lease runs out.
func (c *Client) Close() error {
	c.endLife()
	c.timers.Close()
	return c.conn.Close()
}

func (c *Client) newRequest(lock string) *lockpb.Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := session{id: rand.Uint64()}
	if last := len(c.idle) - 1; last >= 0 {
		s, c.idle = c.idle[last], c.idle[:last]
	}
	return &lockpb.Request{Lock: lock, Client: c.name, Session: s.id, Sequence: s.sequence + 1}
}

// recycle frees the session of a request that the server is known to have ended.
func (c *Client) recycle(request *lockpb.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, session{request.GetSession(), request.GetSequence()})
}
