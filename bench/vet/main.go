// Vet times a cold refleak vet against a go vet with an analyzer that does nothing.
// The packages are compiled beforehand; what is cold is the analysis of them and all their dependencies.
package main

import (
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/refleak/refleak/bench/internal/table"
)

const (
	ours  = "../cmd/refleak"
	noop  = "tools/noop"
	arrow = "github.com/apache/arrow-go/v18/arrow/..."
)

var cases = []struct {
	name, target string
	packages     []string
}{
	{"cold vet, arrow/...", ">= 0.77x", []string{arrow}},
	{"cold vet, no counted type", ">= 0.95x", []string{"encoding/...", "go/...", "text/..."}},
}

func main() {
	rounds := flag.Int("rounds", 2, "time each tool this many times, and keep its best")
	flag.Parse()
	if err := run(*rounds); err != nil {
		log.Fatal(err)
	}
}

func run(rounds int) error {
	dir, err := os.MkdirTemp("", "refleak-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := errors.Join(goIn(dir, "mod", "init", "subject"), goIn(dir, "get", "-t", arrow+"@v18.9.0")); err != nil {
		return err
	}
	for _, c := range cases {
		if _, err := timeVet(dir, noop, c.packages); err != nil { // compiles the packages
			return err
		}
		times := map[string][]float64{}
		for range rounds {
			for _, tool := range []string{ours, noop} {
				elapsed, err := timeVet(dir, tool, c.packages)
				if err != nil {
					return err
				}
				times[tool] = append(times[tool], elapsed.Seconds())
			}
		}
		table.Row{
			Case: c.name, Unit: "s", Ours: slices.Min(times[ours]),
			Peer: "no-op analyzer", Theirs: slices.Min(times[noop]), Target: c.target,
		}.Print()
	}
	return nil
}

var summary = regexp.MustCompile(`(?m)^refleak vet: .*\d packages`)

// timeVet links the tool in the given folder with a new build ID, which go vet's cache has never seen.
func timeVet(dir, tool string, packages []string) (time.Duration, error) {
	binary := filepath.Join(dir, "tool.exe")
	if err := goIn(tool, "build", "-ldflags=-buildid="+rand.Text(), "-o", binary); err != nil {
		return 0, err
	}
	start := time.Now()
	if tool == noop {
		err := goIn(dir, append([]string{"vet", "-vettool=" + binary}, packages...)...)
		return time.Since(start), err
	}
	cmd := exec.Command(binary, append([]string{"vet"}, packages...)...)
	cmd.Dir = dir
	// Findings are no failure, and nor is having nothing to check.
	if out, _ := cmd.CombinedOutput(); !summary.Match(out) {
		return 0, fmt.Errorf("%s did not finish:\n%s", cmd, out)
	}
	return time.Since(start), nil
}

func goIn(dir string, args ...string) error {
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
