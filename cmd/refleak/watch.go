package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/refleak/refleak/cmd/refleak/internal/reports/load"
	"github.com/refleak/refleak/cmd/refleak/internal/reports/output"
	"github.com/refleak/refleak/cmd/refleak/internal/reports/watch"
	"github.com/refleak/refleak/internal/rt/report"
)

const watchHelp = `
Watch polls a running service and shows its live references, with a
trend for each line, until interrupted. It waits for a service that restarts.
When piped, it prints a line for each change. The exit status is that of the
last snapshot.`

func runWatch(args []string) (int, error) {
	var loader load.Loader
	var filter output.Filter
	flags := newFlags("watch", "[flags] URL", watchHelp)
	loader.Register(flags)
	filter.Register(flags)
	interval := flags.Duration("interval", 2*time.Second, "`time` between polls")
	count := flags.Int("count", 0, "stop after `n` polls")
	sources, err := parseMixed(flags, args)
	switch {
	case err != nil:
		return exitTrouble, err
	case len(sources) != 1:
		return exitTrouble, errors.New("name one URL")
	case *interval <= 0:
		return exitTrouble, errors.New("-interval must be positive")
	case *count < 0:
		return exitTrouble, errors.New("-count must not be negative")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	view := watch.Lines(os.Stdout)
	if output.IsTerminal(os.Stdout) {
		view = watch.Screen(os.Stdout, output.Color(os.Stdout))
	}
	last, err := watch.Watch{
		Interval: *interval,
		Polls:    *count,
		View:     view,
		Fetch: func(ctx context.Context) (report.Report, error) {
			r, err := loader.Merge(ctx, sources[0])
			return filter.Apply(r), err
		},
	}.Run(ctx)
	return int(report.AnswerOf(last)), err
}
