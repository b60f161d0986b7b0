package lockservice_test

import (
	"context"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/refleak/refleak/examples/lockservice"
	"github.com/refleak/refleak/tracker/leaktest"
)

const term = 3 * time.Second

func TestMain(m *testing.M) { leaktest.Main(m) }

// A cluster is a server and its clients, on an in-memory network and a fake clock.
type cluster struct {
	*testing.T
	server  *lockservice.Server
	network *bufconn.Listener
}

func withCluster(t *testing.T, test func(cluster), opts ...grpc.ServerOption) {
	leaktest.Check(t)
	synctest.Test(t, func(t *testing.T) {
		c := cluster{t, lockservice.NewServer(term, opts...), bufconn.Listen(1 << 16)}
		var serving sync.WaitGroup
		serving.Go(func() { assert.NoError(t, c.server.Serve(c.network)) })
		synctest.Wait()
		defer serving.Wait()
		defer c.server.Close()
		test(c)
	})
}

func (c cluster) client(name string) *lockservice.Client {
	dial := func(ctx context.Context, _ string) (net.Conn, error) { return c.network.DialContext(ctx) }
	client, err := lockservice.NewClient("passthrough:memory", name, grpc.WithContextDialer(dial))
	require.NoError(c, err)
	c.Cleanup(func() { client.Close() })
	return client
}

func (c cluster) acquire(client *lockservice.Client) *lockservice.Lease {
	lease, err := client.Acquire(c.Context(), "door")
	require.NoError(c, err)
	return lease
}

func TestClientRenewsUntilItReleases(t *testing.T) {
	withCluster(t, func(t cluster) {
		alice := t.client("alice")
		lease := t.acquire(alice)
		patience, cancel := context.WithTimeout(t.Context(), 10*term)
		defer cancel()
		_, err := t.client("bob").Acquire(patience, "door")
		require.ErrorIs(t, err, context.DeadlineExceeded)
		synctest.Wait()

		stat, err := alice.Stat(t.Context(), "door")
		require.NoError(t, err)
		assert.Equal(t, lockservice.Stat{Acquisitions: 1, Holder: "alice"}, stat)
		require.NoError(t, lease.Release(t.Context()))
		require.ErrorIs(t, lease.Release(t.Context()), lockservice.ErrUnknownLock)
		assert.Zero(t, t.server.Len())
	})
}

func TestDeadClientsLockIsFreedAndFenced(t *testing.T) {
	withCluster(t, func(t cluster) {
		alice, began := t.client("alice"), time.Now()
		dead := t.acquire(alice)
		require.NoError(t, alice.Close())
		<-dead.Done()
		next := t.acquire(t.client("bob"))
		assert.Equal(t, term, time.Since(began))
		assert.Greater(t, next.Fence(), dead.Fence())
		require.NoError(t, next.Release(t.Context()))
	})
}

func TestCutOffHolderHearsBeforeTheLockMovesOn(t *testing.T) {
	dropRenewals := func(ctx context.Context, in any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		if strings.HasSuffix(info.FullMethod, "/Renew") {
			return nil, status.Error(codes.Unavailable, "cut off")
		}
		return handle(ctx, in)
	}
	withCluster(t, func(t cluster) {
		lease := t.acquire(t.client("alice"))
		<-lease.Done()
		assert.Equal(t, 1, t.server.Len())
		time.Sleep(term / 10)
		t.acquire(t.client("bob"))
		require.ErrorIs(t, lease.Release(t.Context()), lockservice.ErrNotHolder)
	}, grpc.UnaryInterceptor(dropRenewals))
}

func TestLostRepliesAreRetried(t *testing.T) {
	var served sync.Map
	loseFirstReply := func(ctx context.Context, in any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		reply, err := handle(ctx, in)
		if _, again := served.LoadOrStore(info.FullMethod, true); !again {
			return nil, status.Error(codes.Unavailable, "reply lost")
		}
		return reply, err
	}
	withCluster(t, func(t cluster) {
		alice := t.client("alice")
		lease := t.acquire(alice)
		stat, err := alice.Stat(t.Context(), "door")
		require.NoError(t, err)
		assert.Equal(t, lockservice.Stat{Acquisitions: 1, Holder: "alice"}, stat)
		require.NoError(t, lease.Release(t.Context()))
	}, grpc.UnaryInterceptor(loseFirstReply))
}

func TestBadNamesAreRefused(t *testing.T) {
	withCluster(t, func(t cluster) {
		for _, name := range []string{"", "\xff", strings.Repeat("x", 257)} {
			_, err := t.client("alice").Acquire(t.Context(), name)
			require.ErrorIs(t, err, lockservice.ErrBadName)
		}
	})
}
