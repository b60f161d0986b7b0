//go:build unix

// Report times "refleak report" beside "go tool pprof -top" on the same
// snapshots, as whole commands.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/refleak/refleak/bench/internal/area"
	"github.com/refleak/refleak/bench/internal/table"
	"github.com/refleak/refleak/internal/rt/format/snapshot"
	"github.com/refleak/refleak/internal/testenv/reporttest"
)

const peer = "go tool pprof -top"

func main() { area.Main(run) }

func run(dir, refleak string) error {
	// Built beforehand, so that the go command is no part of its time.
	pprof := filepath.Join(dir, "pprof")
	if out, err := exec.Command("go", "build", "-o", pprof, "cmd/pprof").CombinedOutput(); err != nil {
		return fmt.Errorf("build pprof: %w\n%s", err, out)
	}
	for _, c := range []struct {
		name                     string
		snapshots, sites, rounds int
		memory                   bool
	}{
		{"merge 1,000 snapshots of 1,000 sites", 1000, 1000, 1, true},
		{"render 100,000 sites as text", 1, 100_000, 1, false},
		{"render 20 sites as text", 1, 20, 10, false},
	} {
		files, err := generate(dir, c.snapshots, c.sites)
		if err != nil {
			return err
		}
		ours, err := measure(c.rounds, refleak, append([]string{"report", "-fail-on=none"}, files...))
		if err != nil {
			return err
		}
		theirs, err := measure(c.rounds, pprof, append([]string{"-top"}, files...))
		if err != nil {
			return err
		}
		table.Row{Case: c.name, Unit: "ms", Ours: ours.ms, Peer: peer, Theirs: theirs.ms, Target: ">= 1x"}.Print()
		if c.memory {
			table.Row{Case: c.name + ", peak memory", Unit: "MiB", Ours: ours.mib, Peer: peer, Theirs: theirs.mib, Target: ">= 2x"}.Print()
		}
	}
	return nil
}

func generate(dir string, snapshots, sites int) ([]string, error) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	files := make([]string, snapshots)
	for process := range files {
		files[process] = filepath.Join(dir, fmt.Sprintf("%d-%d.pb.gz", sites, process))
		group.Go(func() error {
			f, err := os.Create(files[process])
			if err != nil {
				return err
			}
			return errors.Join(snapshot.Write(f, reporttest.Large(sites, process)), f.Close())
		})
	}
	return files, group.Wait()
}

type cost struct{ ms, mib float64 }

// measure returns the cost of the fastest round. Output goes to the null device.
func measure(rounds int, program string, args []string) (best cost, err error) {
	for round := range rounds {
		cmd := exec.Command(program, args...)
		var stderr strings.Builder
		cmd.Stderr = &stderr
		start := time.Now()
		if err := cmd.Run(); err != nil {
			return best, fmt.Errorf("%s: %w\n%s", program, err, &stderr)
		}
		c := cost{time.Since(start).Seconds() * 1000, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
		if runtime.GOOS == "darwin" { // bytes there, KiB elsewhere
			c.mib /= 1024
		}
		if round == 0 || c.ms < best.ms {
			best = c
		}
	}
	return best, nil
}
