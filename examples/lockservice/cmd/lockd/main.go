// Command lockd is the lock server.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/pprof"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/refleak/refleak/examples/lockservice"
	"github.com/refleak/refleak/tracker/leakhttp"
)

const minLease = 100 * time.Millisecond

func main() {
	address := flag.String("listen", lockservice.DefaultAddress, "`address` for clients")
	debugAddress := flag.String("debug", "127.0.0.1:7071", "`address` for /debug/refleak")
	lease := flag.Duration("lease", 10*time.Second, "how long a silent client keeps a lock")
	flag.Parse()
	if err := run(*address, *debugAddress, *lease); err != nil {
		log.Fatal("lockd: ", err)
	}
}

func run(address, debugAddress string, lease time.Duration) error {
	if lease < minLease {
		return fmt.Errorf("-lease must be at least %v", minLease)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	debugListener, err := net.Listen("tcp", debugAddress)
	if err != nil {
		return err
	}
	fmt.Printf("locks on %s, references on http://%s/debug/refleak\n", listener.Addr(), debugListener.Addr())

	server := lockservice.NewServer(lease)
	defer server.Close()
	mux := http.NewServeMux()
	mux.Handle("/debug/refleak", leakhttp.Handler())
	mux.Handle("/debug/refleak/", leakhttp.Handler())
	mux.Handle("/debug/pprof/heap", pprof.Handler("heap"))
	debug := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	defer debug.Close()

	failed := make(chan error, 2)
	go func() { failed <- server.Serve(listener) }()
	go func() { failed <- debug.Serve(debugListener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}
