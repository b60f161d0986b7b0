// Refleak finds leaks, double releases and uses after release in reference counts,
// pools and C memory, and names the guilty line.
// Run "refleak help" for its commands.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/refleak/refleak/cmd/refleak/internal/build/toolexec"
	"github.com/refleak/refleak/cmd/refleak/internal/vet"
	"github.com/refleak/refleak/internal/rt/report"
)

const (
	exitClean    = int(report.Clean)
	exitFindings = int(report.Findings)
	exitTrouble  = int(report.NotChecked)
)

// A command returns its exit status, or an error if it could not do its job.
type command struct {
	name    string
	summary string
	run     func(args []string) (int, error)
}

var commands = []command{
	{"vet", "find them in source code", runVet},
	{"explain", "print what vet inferred about a package", runExplain},
	{"run", "run a program, and report the references left at its exit", runRun},
	{"test", "run go test, and report the references that the tests leave", runTest},
	{"build", "build a program that finds its leaks as it runs", runBuild},
	{"report", "show the leaks in snapshots, or in a running service", runReport},
	{"diff", "show what grew between two snapshots", runDiff},
	{"watch", "follow the live references of a running service", runWatch},
	{"version", "print the version of refleak, and of the Go that built it", runVersion},
}

func main() {
	if vet.IsToolCall(os.Args[1:]) {
		os.Exit(runVetTool())
	}
	os.Exit(dispatch(os.Args[1:]))
}

func dispatch(args []string) int {
	if len(args) == 0 {
		usage(os.Stderr)
		return exitTrouble
	}
	name, args := args[0], args[1:]
	switch name {
	case "help", "-h", "-help", "--help":
		if len(args) == 0 {
			usage(os.Stdout)
			return exitClean
		}
		name, args = args[0], []string{"-h"}
	}
	for _, c := range append(commands, command{name: toolexec.Command, run: toolexec.Main}) {
		if c.name != name {
			continue
		}
		status, err := c.run(args)
		switch {
		case errors.Is(err, flag.ErrHelp):
			return exitClean
		case err != nil:
			fmt.Fprintf(os.Stderr, "refleak %s: %v\n", name, err)
			return exitTrouble
		}
		return status
	}
	fmt.Fprintf(os.Stderr, "refleak: unknown command %q\nRun 'refleak help' for usage.\n", name)
	return exitTrouble
}

func usage(w io.Writer) {
	fmt.Fprint(w, "Refleak finds leaks, double releases and uses after release in reference counts,\npools and C memory, and names the guilty line.\n\nUsage:\n\n\trefleak COMMAND [arguments]\n\nThe commands are:\n\n")
	for _, c := range commands {
		fmt.Fprintf(w, "\t%-8s %s\n", c.name, c.summary)
	}
	fmt.Fprint(w, "\nRun 'refleak help COMMAND' for its flags.\nExit status: 0 clean, 1 findings, 2 not everything was checked.\n")
}
