// Command lockservice measures what the refleak tag costs the example lock server under load.
package main

import (
	"bufio"
	"cmp"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/refleak/refleak/bench/internal/table"
)

const (
	example = "../examples/lockservice"
	rounds  = 7
	// loadTime is long enough for several periodic checks at checkInterval, which is ten times the default pace.
	loadTime      = 3 * time.Second
	checkInterval = "1s"
)

// A cost is microseconds for each lock that is acquired and released.
type cost struct{ wall, serverCPU float64 }

func main() {
	dir, err := os.MkdirTemp("", "lockservice")
	must(err)
	defer os.RemoveAll(dir)
	load := build(dir, "lockload", "")
	servers := [2]string{build(dir, "lockd", "refleak"), build(dir, "lockd", "")}

	// Both servers run at once, so that whatever else the machine does slows them alike.
	results := make([][2]cost, rounds)
	for round := range results {
		var wg sync.WaitGroup
		for i := range servers {
			which := (i + round) % len(servers)
			wg.Go(func() { results[round][which] = measure(servers[which], load) })
		}
		wg.Wait()
	}
	show := func(name string, figure func(cost) float64) {
		slices.SortFunc(results, func(a, b [2]cost) int {
			return cmp.Compare(figure(a[0])/figure(a[1]), figure(b[0])/figure(b[1]))
		})
		median := results[rounds/2]
		table.Row{
			Case: "lock server under the tag: " + name, Unit: "µs", Ours: figure(median[0]),
			Peer: "no tag", Theirs: figure(median[1]), Target: ">= 0.95x",
		}.Print()
	}
	show("time per lock taken", func(c cost) float64 { return c.wall })
	show("its CPU per lock taken", func(c cost) float64 { return c.serverCPU })
}

func build(dir, command, tag string) string {
	program := filepath.Join(dir, command+tag)
	cmd := exec.Command("go", "build", "-C", example, "-tags="+tag, "-o", program, "./cmd/"+command)
	cmd.Stderr = os.Stderr
	must(cmd.Run())
	return program
}

func measure(server, load string) cost {
	cmd := exec.Command(server, "-listen=127.0.0.1:0", "-debug=127.0.0.1:0")
	cmd.Env, cmd.Stderr = append(os.Environ(), "REFLEAK=interval="+checkInterval), os.Stderr
	banner, err := cmd.StdoutPipe()
	must(err)
	must(cmd.Start())
	var address string
	_, err = fmt.Fscanf(bufio.NewReader(banner), "locks on %s", &address)
	must(err)

	summary, loadErr := exec.Command(load, "-server", strings.TrimSuffix(address, ","), "-clients=50", "-locks=10", "-duration", loadTime.String()).Output()
	must(cmd.Process.Signal(os.Interrupt))
	must(cmd.Wait())
	must(loadErr)
	var taken, perSecond float64
	_, err = fmt.Sscanf(string(summary), "%f locks taken, %f", &taken, &perSecond)
	must(err)
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return cost{wall: 1e6 / perSecond, serverCPU: float64(cpu.Microseconds()) / taken}
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}
