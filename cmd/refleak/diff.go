package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/refleak/refleak/cmd/refleak/internal/reports/diff"
	"github.com/refleak/refleak/cmd/refleak/internal/reports/load"
	"github.com/refleak/refleak/cmd/refleak/internal/reports/output"
	"github.com/refleak/refleak/internal/rt/format/jsonreport"
	"github.com/refleak/refleak/internal/rt/report"
)

const diffHelp = `
Diff shows the lines that have more live or leaked references in NEW than in
OLD, and exits 1 if there are any. Each is a SOURCE as for refleak report.`

func runDiff(args []string) (int, error) {
	var loader load.Loader
	var filter output.Filter
	var destination output.Destination
	flags := newFlags("diff", "[flags] OLD NEW", diffHelp)
	loader.Register(flags)
	filter.Register(flags)
	destination.Register(flags, "changes", "json")
	sources, err := parseMixed(flags, args)
	switch {
	case err != nil:
		return exitTrouble, err
	case len(sources) != 2:
		return exitTrouble, errors.New("name two snapshots, OLD and NEW")
	}
	if err := destination.Spare(sources); err != nil {
		return exitTrouble, err
	}
	collectSeldom()
	before, err := loader.Merge(context.Background(), sources[0])
	if err != nil {
		return exitTrouble, err
	}
	after, err := loader.Merge(context.Background(), sources[1])
	if err != nil {
		return exitTrouble, err
	}
	changes := diff.Compare(filter.Apply(before), filter.Apply(after))
	err = destination.Write(os.Stdout, func(w io.Writer) error {
		if destination.IsText() {
			return changes.WriteText(w, output.Color(w))
		}
		return jsonreport.Encode(w, changes)
	})
	if err == nil && changes.Answer != report.Clean {
		destination.Mention(changes.Headline)
	}
	return int(changes.Answer), err
}
