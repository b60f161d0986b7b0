package monitor

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/refleak/refleak/internal/rt/atomicfile"
	"github.com/refleak/refleak/internal/rt/format/snapshot"
	"github.com/refleak/refleak/internal/rt/report"
)

// Each process keeps its latest snapshots. So that restarts do not fill the
// disk, the folder as a whole has a bound too.
const (
	maxPerProcess = 10
	maxPerFolder  = 1000
)

// Names sort by time. Only files named like this are ever removed.
var snapshotName = regexp.MustCompile(`^refleak-\d{8}T\d{6}\.\d{6}Z-\d+\.pb\.gz$`)

// An archive writes snapshots to a folder.
type archive struct {
	mu      sync.Mutex
	written []string
	failing bool
	closed  bool
}

func (a *archive) write(folder string, r report.Report) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return
	}
	err := a.store(folder, r)
	if err != nil && !a.failing {
		slog.Error("refleak: cannot write snapshots; tracking goes on", "folder", folder, "error", err)
	}
	a.failing = a.failing || err != nil
}

func (a *archive) store(folder string, r report.Report) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	name := filepath.Join(folder, fmt.Sprintf("refleak-%s-%d.pb.gz", r.Time.UTC().Format("20060102T150405.000000Z"), os.Getpid()))
	if err := atomicfile.Write(name, func(w io.Writer) error { return snapshot.Write(w, r) }); err != nil {
		return err
	}
	if a.written = append(a.written, name); len(a.written) > maxPerProcess {
		a.dropFirst()
	}
	return prune(folder)
}

func (a *archive) dropFirst() {
	_ = os.Remove(a.written[0]) // someone may have collected it
	a.written = a.written[1:]
}

func prune(folder string) error {
	atomicfile.RemoveAbandoned(folder)
	entries, err := os.ReadDir(folder)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !snapshotName.MatchString(e.Name()) })
	for _, e := range entries[:max(0, len(entries)-maxPerFolder)] {
		if removeErr := os.Remove(filepath.Join(folder, e.Name())); !os.IsNotExist(removeErr) {
			err = cmp.Or(err, removeErr)
		}
	}
	return err
}
