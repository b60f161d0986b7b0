//go:build refleak_handoff

package monitor

import (
	"slices"

	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/rt/verdict"
)

// LastSnapshot leaves the latest state of a program that exits in the folder for snapshots, if there is one.
//
// A service gets no further check: once main has returned, its caches would seem lost. A
// run that was too short for any is reported as by refleak run, and so is taken for no restart.
func LastSnapshot(succeeded bool) {
	process.Lock()
	folder := process.current.Out
	process.Unlock()
	if folder == "" {
		return
	}
	archive := &process.monitor.archive
	if succeeded { // without us the program would be gone by now
		goruntime.SucceedInACrash()
	}
	switch checking := process.monitor.stop(); {
	case archive.isEmpty():
		checkShortRun(archive, folder)
	case checking: // it may be collecting while main's variables are gone
		archive.close()
	default:
		archive.write(folder, verdict.Raw())
	}
}

// checkShortRun first leaves a report that will do if the check's collection runs a finalizer that ends the program.
func checkShortRun(archive *archive, folder string) {
	r := verdict.Raw()
	r.Final = true
	if isLive := func(s report.Site) bool { return s.Verdict.IsLive() }; slices.ContainsFunc(r.Sites, isLive) {
		r.Sites = slices.DeleteFunc(r.Sites, isLive)
		r.Unchecked = append(r.Unchecked, "the program had references left at its exit, and a finalizer or a goroutine ended it while they were being checked")
		archive.write(folder, r)
		defer archive.removeOldest()
		verdict.Refresh()
		r = verdict.Raw()
		r.Final = true
	}
	archive.write(folder, r)
}

func (a *archive) isEmpty() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.written) == 0
}

// close waits for a snapshot that is being written, and lets no other follow.
func (a *archive) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closed = true
}

// removeOldest keeps a snapshot that is the only one.
func (a *archive) removeOldest() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.written) > 1 {
		a.dropFirst()
	}
}
