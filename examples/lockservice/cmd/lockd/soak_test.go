package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	soak  = flag.Duration("soak", 0, "soak for this long under the tracker's default settings, instead of briefly under hurried ones")
	kills = flag.Int("kills", 3, "how often to kill the server while it writes snapshots")
)

func TestRunningServer(t *testing.T) {
	p := build(t)
	t.Run("forgotten locks are reported, and nothing else", p.testForgottenLocks)
	t.Run("snapshots survive a kill", p.testKills)
}

func (p programs) testForgottenLocks(t *testing.T) {
	t.Parallel()
	settings, forget, scrape := "interval=100ms,age=300ms", "20ms", 500*time.Millisecond
	if *soak > 0 {
		settings, forget, scrape = "", "2s", time.Second
	}
	d := p.startDaemon(t, settings)
	p.startLoad(t, d, "-hold=20ms", "-forget="+forget)

	var heaps []int
	var found site
	began := time.Now()
	for found.Count == 0 || d.log(t) == "" || time.Since(began) < *soak {
		require.Less(t, time.Since(began), *soak+3*time.Minute, "the leak was never reported")
		time.Sleep(scrape)
		get(t, d.url+"/metrics")
		for _, s := range p.report(t, d.url) {
			if s.Verdict == "held" {
				continue
			}
			require.Equal(t, "growing", s.Verdict, s.Function)
			require.Contains(t, s.Function, "grantNext")
			if found.Count == 0 {
				t.Logf("reported after %v, with %d grants", time.Since(began).Round(time.Second), s.Count)
			}
			found = s
		}
		heaps = append(heaps, d.liveHeap(t))
	}
	var forgotten []string
	for _, trace := range found.Traces {
		if trace.Labels["client"] == "forgetful" {
			forgotten = append(forgotten, trace.Labels["lock"])
		}
	}
	assert.Contains(t, strings.Join(forgotten, " "), "job-")

	if *soak > 0 {
		// The forgotten locks themselves are on the heap; anything kept for each of the others would dwarf them.
		const perForgottenLock = 4 << 10
		tenth := len(heaps) / 10
		early, late := slices.Min(heaps[tenth:2*tenth+1]), slices.Min(heaps[len(heaps)-tenth-1:])
		t.Logf("%d scrapes; live heap %d KiB early and %d KiB late, with %d grants\n%s", len(heaps), early>>10, late>>10, found.Count, get(t, d.url+"/metrics"))
		assert.Less(t, late-early, found.Count*perForgottenLock)
	}
	log := d.log(t)
	t.Log(log)
	assert.Equal(t, 1, strings.Count(log, "\n"), "the log should hold the one finding")
	assert.Contains(t, log, "verdict=growing")
}

func (p programs) testKills(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	for range *kills {
		// At this interval the server is checking or writing most of the time.
		d := p.startDaemon(t, "interval=1ms,out="+folder)
		p.startLoad(t, d, "-clients=0", "-forget=1ms")
		for !hasWrittenReferences(folder, d.Process.Pid) {
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(rand.N(100 * time.Millisecond))
		// A new name shows that a write has begun.
		for before := listing(t, folder); listing(t, folder) == before; {
			time.Sleep(rand.N(100 * time.Microsecond))
		}
		require.NoError(t, d.Process.Kill())
		_ = d.Wait()
	}
	p.report(t, folder)
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	unfinished := 0
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".pb.gz") {
			data, err := os.ReadFile(filepath.Join(folder, file.Name()))
			require.NoError(t, err)
			_, err = profile.ParseData(data)
			require.NoError(t, err, file.Name())
		} else {
			unfinished++
		}
	}
	t.Logf("%d kills left %d snapshots and %d unfinished temporary files", *kills, len(files)-unfinished, unfinished)
	assert.Greater(t, len(files), unfinished)
}

// listing changes whenever a file in folder is made or renamed.
func listing(t *testing.T, folder string) string {
	names, err := filepath.Glob(filepath.Join(folder, "*"))
	require.NoError(t, err)
	return strings.Join(names, "\n")
}

// hasWrittenReferences reports whether the process has finished a snapshot that is not empty.
func hasWrittenReferences(folder string, pid int) bool {
	names, _ := filepath.Glob(filepath.Join(folder, fmt.Sprintf("*-%d.pb.gz", pid))) // the pattern is valid
	return slices.ContainsFunc(names, func(name string) bool {
		data, _ := os.ReadFile(name) // it may have been pruned
		p, err := profile.ParseData(data)
		return err == nil && len(p.Sample) > 0
	})
}
