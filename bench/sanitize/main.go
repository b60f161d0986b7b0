// Sanitize runs the workloads of ./subject under -sanitize, under -race and plain, in turn, and compares their CPU time and peak memory.
package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/refleak/refleak/bench/internal/area"
	"github.com/refleak/refleak/bench/internal/table"
	"github.com/refleak/refleak/bench/internal/timing"
)

var rounds = flag.Int("rounds", 3, "take the median of this `many` runs")

// quarantine is the default budget, in MiB.
const quarantine = 64

// costs has those of each run, by workload.
type costs struct{ cpu, memory map[string][]float64 }

func main() { area.Main(run) }

func run(_, refleak string) error {
	var ours, race, plain costs
	for range *rounds {
		if err := errors.Join(ours.measure(refleak, "run", "-sanitize"), race.measure("go", "run", "-race"), plain.measure("go", "run")); err != nil {
			return err
		}
	}
	names := slices.Sorted(maps.Keys(ours.cpu))
	mix := table.Row{Case: "-sanitize: CPU, all of these", Unit: "ms", Peer: "-race", Target: ">= 3x, aim 5x"}
	mixPlain := table.Row{Case: mix.Case, Unit: "ms", Peer: "plain"}
	for _, name := range names {
		row := table.Row{Case: "-sanitize: CPU, " + name, Unit: "ms", Ours: timing.Median(ours.cpu[name]), Peer: "-race", Theirs: timing.Median(race.cpu[name]), Target: ">= 2x"}
		row.Print()
		mix.Ours, mix.Theirs, mixPlain.Theirs = mix.Ours+row.Ours, mix.Theirs+row.Theirs, mixPlain.Theirs+timing.Median(plain.cpu[name])
	}
	mixPlain.Ours = mix.Ours
	mix.Print()
	mixPlain.Print()
	for _, name := range names {
		theirs := timing.Median(plain.memory[name])
		table.Row{
			Case: "-sanitize: memory, " + name, Unit: "MiB", Ours: timing.Median(ours.memory[name]), Peer: "plain", Theirs: theirs,
			Target: fmt.Sprintf("<= %.0f MiB", 2*theirs+quarantine),
		}.Print()
	}
	return nil
}

// measure runs the subject once with the command. A finding is an error: the workloads are correct.
func (c *costs) measure(command string, args ...string) error {
	var stderr strings.Builder
	cmd := exec.Command(command, append(args, "./sanitize/subject")...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	// The subject's own process has nothing to track, and its children are heard of only if they find something.
	if err != nil && !strings.Contains(stderr.String(), "refleak: nothing was tracked") {
		return fmt.Errorf("%s%s: %w", &stderr, cmd, err)
	}
	if c.cpu == nil {
		c.cpu, c.memory = map[string][]float64{}, map[string][]float64{}
	}
	for line := range strings.Lines(string(out)) {
		var name string
		var cpu, memory float64
		if _, err := fmt.Sscan(line, &name, &cpu, &memory); err != nil {
			return fmt.Errorf("%s printed %q: %w", cmd, line, err)
		}
		c.cpu[name], c.memory[name] = append(c.cpu[name], cpu), append(c.memory[name], memory)
	}
	return nil
}
