package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/refleak/refleak/internal/load"
	"github.com/refleak/refleak/internal/output"
)

const reportHelp = `
Report merges snapshots and shows their leaks, worst first. A SOURCE is a
snapshot file, a folder of them, the URL of a leakhttp handler, or - for
standard input. Of several snapshots of one process, the latest counts.`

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
	if i := slices.IndexFunc(sources, options.Overwrites); i >= 0 {
		return exitTrouble, fmt.Errorf("-o would overwrite the snapshot %s", sources[i])
	}
	loader.Observe = options.Observe
	bar := output.NewProgress(os.Stderr, "reading snapshots")
	loader.Progress = bar.Set
	r, err := loader.Merge(context.Background(), sources...)
	bar.Clear()
	if err != nil {
		return exitTrouble, err
	}
	failed, err := options.Emit(os.Stdout, r)
	return statusOf(failed), err
}
