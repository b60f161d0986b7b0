package main

import (
	"context"
	"errors"
	"os"
	"runtime/debug"

	"github.com/refleak/refleak/cmd/refleak/internal/reports/load"
	"github.com/refleak/refleak/cmd/refleak/internal/reports/output"
)

const reportHelp = `
Report merges snapshots and shows their leaks, worst first. A SOURCE is a
snapshot file, a folder of them, the address of a running service, or - for
standard input. Of several snapshots of one process, the latest counts. For a
program that refleak build made, run it in that program's module: it reads the
source to choose the guilty lines.`

func runReport(args []string) (int, error) {
	var loader load.Loader
	var options output.Options
	flags := newFlags("report", "[flags] SOURCE...", reportHelp)
	loader.Register(flags)
	options.Register(flags)
	sources, err := parseMixed(flags, args)
	if err != nil {
		return exitTrouble, err
	}
	if len(sources) == 0 {
		return exitTrouble, errors.New("name a snapshot file, a folder, a URL, or - for standard input")
	}
	if err := options.Spare(sources); err != nil {
		return exitTrouble, err
	}
	collectSeldom()
	loader.Observe = options.Observe
	bar := output.NewProgress(os.Stderr, "reading snapshots")
	loader.Progress = bar.Set
	r, err := loader.Merge(context.Background(), sources...)
	bar.Clear()
	if err != nil {
		return exitTrouble, err
	}
	answer, err := options.Emit(os.Stdout, r)
	return int(answer), err
}

// collectSeldom is for a command that is about to read reports, nearly all of
// which stays in use. It saves a fifth of the time.
func collectSeldom() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}
