// Command lockload loads a lock server, and can plant a slow leak in it: a
// client that takes locks, keeps renewing them, and never lets them go.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/refleak/refleak/examples/lockservice"
)

var (
	address  = flag.String("server", lockservice.DefaultAddress, "the server's `address`")
	clients  = flag.Int("clients", 8, "how many clients take locks")
	locks    = flag.Int("locks", 4, "how many locks they share")
	hold     = flag.Duration("hold", 0, "how long a client holds a lock")
	duration = flag.Duration("duration", 10*time.Second, "how long to run")
	forget   = flag.Duration("forget", 0, "take a new lock this often, and never release it (0: never)")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal("lockload: ", err)
	}
}

func run() error {
	if *clients < 0 || *locks < 1 || *duration <= 0 {
		return errors.New("-locks and -duration must be positive, and -clients must not be negative")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	defer time.AfterFunc(*duration, stop).Stop()
	group, ctx := errgroup.WithContext(ctx)

	began := time.Now()
	var cycles atomic.Int64
	for i := range *clients {
		group.Go(func() error {
			return repeat(ctx, fmt.Sprint("worker-", i), func(c *lockservice.Client) error {
				lease, err := c.Acquire(ctx, fmt.Sprint("lock-", rand.N(*locks)))
				if err != nil {
					return err
				}
				pause(ctx, *hold)
				cycles.Add(1)
				return lease.Release(context.WithoutCancel(ctx))
			})
		})
	}
	forgotten := 0
	if *forget > 0 {
		group.Go(func() error {
			return repeat(ctx, "forgetful", func(c *lockservice.Client) error {
				if _, err := c.Acquire(ctx, fmt.Sprint("job-", forgotten)); err != nil {
					return err
				}
				forgotten++
				pause(ctx, *forget)
				return nil
			})
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Printf("%d locks taken, %.0f a second; %d forgotten\n", cycles.Load(), float64(cycles.Load())/time.Since(began).Seconds(), forgotten)
	return nil
}

// repeat calls step with a client of that name, until it fails or ctx ends.
func repeat(ctx context.Context, name string, step func(*lockservice.Client) error) error {
	client, err := lockservice.NewClient(*address, name)
	if err != nil {
		return err
	}
	defer client.Close()
	for ctx.Err() == nil {
		if err := step(client); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
}
