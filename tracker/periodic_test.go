//go:build refleak

package tracker_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/snapshotfile"
	"github.com/refleak/refleak/internal/testenv/isolate"
	"github.com/refleak/refleak/sharedptr"
	"github.com/refleak/refleak/tracker"
)

const often = "REFLEAK=interval=2ms"

type logLines chan string

func (l logLines) Write(p []byte) (int, error) {
	l <- string(p)
	return len(p), nil
}

func captureLog() logLines {
	lines := make(logLines, 100)
	slog.SetDefault(slog.New(slog.NewTextHandler(lines, nil)))
	return lines
}

func TestEachLossReachesOnLeakOnce(t *testing.T) {
	isolate.Run(t, func() {
		reports := make(chan tracker.Report)
		tracker.OnLeak(func(r tracker.Report) { reports <- r })
		reachable = append(reachable, sharedptr.New(0, nil))
		for range 3 {
			aside(func() { sharedptr.New(1, nil) }) // @dropped
			assert.Equal(t, counts{"lost dropped": 1}, summarize(<-reports))
		}
	}, often)
}

func TestTheCheckMayBeTurnedOnInABubble(t *testing.T) {
	isolate.Run(t, func() {
		reports := make(chan tracker.Report)
		tracker.OnLeak(func(r tracker.Report) { reports <- r })
		synctest.Test(t, func(t *testing.T) {
			require.NoError(t, tracker.Configure("interval=2ms"))
			sharedptr.New(1, nil).Put()
		})
		aside(func() { sharedptr.New(1, nil) }) // @dropped
		assert.Equal(t, counts{"lost dropped": 1}, summarize(<-reports))
	})
}

func TestEachFindingIsLoggedOnce(t *testing.T) {
	isolate.Run(t, func() {
		log := captureLog()
		lose := func() { aside(func() { sharedptr.New("again", nil) }) }
		lose()
		assert.Regexp(t, `verdict=lost at=\S+periodic_test.go:\d+ .* type=string`, <-log)
		lose()
		aside(func() { sharedptr.New(1, nil) })
		assert.Contains(t, <-log, "type=int")
		assert.Empty(t, log)
	}, often)
}

func TestAMapThatOnlyGrowsIsReportedWithoutItsChildren(t *testing.T) {
	isolate.Run(t, func() {
		reports := make(chan tracker.Report, 10)
		tracker.OnLeak(func(r tracker.Report) { reports <- r })
		sessions := map[int]sharedptr.Ptr[*node]{}
		reachable = append(reachable, sessions)
		grow := func() {
			child := sharedptr.New(newNode(), nil)                           // @child
			sessions[len(sessions)] = sharedptr.New(&node{next: child}, nil) // @session
		}
		for len(reports) == 0 {
			grow()
			time.Sleep(time.Millisecond)
		}
		findings := (<-reports).Findings()
		require.NotEmpty(t, findings)
		for _, finding := range findings {
			assert.Equal(t, tracker.Growing, finding.Verdict)
		}
		require.Eventually(t, func() bool {
			grow()
			sum := summarize(tracker.Snapshot())
			return sum["growing session"] > 0 && sum["growing child"] == 0
		}, time.Minute, time.Millisecond)
	}, often+",age=20ms")
}

func TestSnapshotsAreBounded(t *testing.T) {
	isolate.Run(t, func() {
		folder := filepath.Join(t.TempDir(), "new")
		reachable = append(reachable, sharedptr.New(1, nil)) // @held
		require.NoError(t, tracker.Configure("out="+folder))
		seen := map[string]bool{}
		list := func() []string {
			names, _ := filepath.Glob(filepath.Join(folder, "*.pb.gz"))
			return names
		}
		for ; len(seen) < 30; time.Sleep(time.Millisecond) {
			for _, name := range list() {
				seen[name] = true
			}
		}
		stopChecks(t)
		names := list()
		require.Len(t, names, 10)
		file, err := os.Open(names[len(names)-1])
		require.NoError(t, err)
		defer file.Close()
		r, err := snapshotfile.Read(file)
		require.NoError(t, err)
		assert.EqualValues(t, 1, summarize(r)["held held"])
	}, often)
}

// stopChecks turns out off, and waits for a check that began after that.
func stopChecks(t *testing.T) {
	require.NoError(t, tracker.Configure("out="))
	reports := make(chan tracker.Report)
	tracker.OnLeak(func(r tracker.Report) { reports <- r })
	// The first may be found by a check that was under way.
	aside(func() { sharedptr.New(1, nil) })
	<-reports
	aside(func() { sharedptr.New("", nil) })
	<-reports
}

func TestAnUnwritableFolderIsLoggedOnce(t *testing.T) {
	isolate.Run(t, func() {
		log := captureLog()
		require.NoError(t, tracker.Configure("out="+filepath.Join(os.Args[0], "below a file")))
		assert.Contains(t, <-log, "cannot write snapshots")
		aside(func() { sharedptr.New(1, nil) })
		assert.True(t, strings.Contains(<-log, "verdict=lost"))
		assert.Empty(t, log)
	}, often)
}
