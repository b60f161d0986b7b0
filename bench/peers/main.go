// Peers runs refleak, -race, -asan, goleak and Arrow's CheckedAllocator on the same faulty programs,
// and prints which of them reports which fault. Run it in bench/, on Linux, with a C compiler.
//
// A tool scores if it reports something in a program, and nothing once the fault is fixed.
// A tool that fails in any other way stops the run, so that a broken tool never passes for a blind one.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/refleak/refleak/bench/internal/area"
)

var verbose = flag.Bool("v", false, "show what each tool says")

func main() { area.Main(run) }

func run(work, refleak string) error {
	module := filepath.Join(work, "programs")
	if err := os.CopyFS(module, os.DirFS("peers/testdata")); err != nil {
		return err
	}
	names := flag.Args()
	if len(names) == 0 {
		names = programNames
	}

	tools := tools(refleak)
	header := []string{"The fault"}
	for _, t := range tools {
		header = append(header, t.name)
	}
	printRow(header)
	fmt.Println(strings.Repeat("|---", len(header)) + "|")
	for _, name := range names {
		p, err := loadProgram(filepath.Join(module, name))
		if err != nil {
			return err
		}
		row := []string{p.fault}
		for _, t := range tools {
			cell, err := score(t, p)
			if err != nil {
				return fmt.Errorf("%s on %s: %w", t.name, name, err)
			}
			row = append(row, cell)
		}
		printRow(row)
	}
	return nil
}

func printRow(cells []string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func score(t tool, p program) (string, error) {
	found, err := try(t, p, p.faulty)
	if err != nil || !found {
		return "-", err
	}
	if found, err = try(t, p, p.fixed); found {
		return "false alarm", err
	}
	return "found", err
}

// try reports whether the tool finds anything in this version of the program.
func try(t tool, p program, source string) (bool, error) {
	if err := p.write(source, t.test); err != nil {
		return false, err
	}
	cmd := exec.Command(t.command[0], t.command[1:]...)
	cmd.Dir = p.dir
	out, err := cmd.CombinedOutput()
	if *verbose {
		log.Printf("== %s on %s, fixed: %t\n%s", t.name, filepath.Base(p.dir), source == p.fixed, out)
	}
	switch {
	case err == nil:
		return false, nil
	case t.report.Match(out):
		return true, nil
	case t.idle != nil && t.idle.Match(out):
		return false, nil
	}
	return false, errors.Join(err, errors.New(string(out)))
}
