package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/refleak/refleak/internal/diff"
	"github.com/refleak/refleak/internal/load"
	"github.com/refleak/refleak/internal/output"
)

const diffHelp = `
Diff shows the lines that have more live or leaked references in NEW than in
OLD, and exits 1 if there are any. Each is a SOURCE as for refleak report.`

func runDiff(args []string) (int, error) {
	var loader load.Loader
	var filter output.Filter
	flags := newFlags("diff", "[flags] OLD NEW", diffHelp)
	loader.Register(flags)
	filter.Register(flags)
	format := flags.String("format", "text", "write the changes in this `format`: text or json")
	file := flags.String("o", "", "write the changes to `file`")
	sources, err := parseMixed(flags, args)
	switch {
	case err != nil:
		return exitTrouble, err
	case len(sources) != 2:
		return exitTrouble, errors.New("name two snapshots, OLD and NEW")
	case *format != "text" && *format != "json":
		return exitTrouble, fmt.Errorf("invalid value %q for flag -format: want text or json", *format)
	}
	before, err := loader.Merge(context.Background(), sources[0])
	if err != nil {
		return exitTrouble, err
	}
	after, err := loader.Merge(context.Background(), sources[1])
	if err != nil {
		return exitTrouble, err
	}
	if err := output.CheckTracked(after); err != nil {
		return exitTrouble, err
	}
	changes := diff.Compare(filter.Apply(before), filter.Apply(after))
	return statusOf(len(changes.Grown) > 0), output.To(*file, os.Stdout, func(w io.Writer) error {
		if *format == "json" {
			return output.WriteJSON(w, changes)
		}
		return changes.WriteText(w, output.Color(w))
	})
}
