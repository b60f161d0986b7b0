// Package lockservice is a lock server and its client, over gRPC.
//
// Locks are granted first come first served. A grant has a lease, which the
// client renews, and a fencing number that is higher than all before it.
package lockservice

import (
	"context"
	"net"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/refleak/refleak/examples/lockservice/internal/lockpb"
	"github.com/refleak/refleak/examples/lockservice/internal/table"
)

const (
	// DefaultAddress is where the commands listen and connect.
	DefaultAddress = "127.0.0.1:7070"

	maxName = 256
)

// A Server grants locks. It keeps them in memory only.
type Server struct {
	table *table.Table
	grpc  *grpc.Server
}

// NewServer returns a Server that frees a lock once its holder has been silent for lease.
func NewServer(lease time.Duration, opts ...grpc.ServerOption) *Server {
	s := &Server{table.New(lease), grpc.NewServer(append(opts, grpc.WaitForHandlers(true))...)}
	lockpb.RegisterLocksServer(s.grpc, &service{table: s.table, lease: durationpb.New(lease)})
	return s
}

// Serve answers clients on l until [Server.Close].
func (s *Server) Serve(l net.Listener) error { return s.grpc.Serve(l) }

// Len returns the number of locks that are held or waited for.
func (s *Server) Len() int { return s.table.Len() }

// Close ends every grant, wait and connection.
func (s *Server) Close() {
	s.table.Close()
	s.grpc.Stop()
}

// service translates between the wire and the table.
type service struct {
	lockpb.UnimplementedLocksServer
	table *table.Table
	lease *durationpb.Duration
}

func (s *service) Acquire(ctx context.Context, in *lockpb.Request) (*lockpb.Grant, error) {
	grant := &lockpb.Grant{Lease: s.lease}
	return grant, serve(in, func(r table.Request) (err error) {
		grant.Fence, err = s.table.Acquire(ctx, r)
		return err
	})
}

func (s *service) Renew(_ context.Context, in *lockpb.Request) (*emptypb.Empty, error) {
	return new(emptypb.Empty), serve(in, s.table.Renew)
}

func (s *service) Release(_ context.Context, in *lockpb.Request) (*emptypb.Empty, error) {
	return new(emptypb.Empty), serve(in, s.table.Release)
}

func (s *service) Cancel(_ context.Context, in *lockpb.Request) (*emptypb.Empty, error) {
	return new(emptypb.Empty), serve(in, func(r table.Request) error {
		s.table.Cancel(r)
		return nil
	})
}

func (s *service) Stat(_ context.Context, in *lockpb.StatRequest) (*lockpb.StatReply, error) {
	stat := s.table.Stat(in.GetLock())
	return &lockpb.StatReply{Acquisitions: stat.Acquisitions, Holder: stat.Holder, Waiters: uint32(stat.Waiters)}, nil
}

func serve(in *lockpb.Request, handle func(table.Request) error) error {
	r := table.Request{Lock: in.GetLock(), Client: in.GetClient(), Session: in.GetSession(), Sequence: in.GetSequence()}
	if !validName(r.Lock) || !validName(r.Client) {
		return toWire(ErrBadName)
	}
	return toWire(handle(r))
}

func validName(name string) bool {
	return name != "" && len(name) <= maxName && utf8.ValidString(name)
}
