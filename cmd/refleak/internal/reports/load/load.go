// Package load reads snapshots from files, folders, URLs and standard input,
// and merges them.
package load

import (
	"context"
	"errors"
	"flag"
	"iter"
	"runtime"
	"slices"
	"time"

	"github.com/refleak/refleak/cmd/refleak/internal/outcome"
	"github.com/refleak/refleak/cmd/refleak/internal/reports/merge"
	"github.com/refleak/refleak/internal/rt/report"
)

// A Loader reads snapshots. Its hooks may be nil.
type Loader struct {
	// Observe sees every snapshot once, also those that a later one supersedes.
	Observe func(report.Report)
	// Progress hears how many sources have been read.
	Progress func(done, total int)

	services outcome.Services
	timeout  time.Duration
	check    bool
}

// Register adds -timeout and -check to flags.
func (l *Loader) Register(flags *flag.FlagSet) {
	flags.DurationVar(&l.timeout, "timeout", 15*time.Second, "give up on a URL after this `time`")
	flags.BoolVar(&l.check, "check", false, "have a service collect garbage first, so that its verdicts are fresh")
}

// Merge returns the sum of the latest snapshot of each process in the named
// sources, but for those of a folder that a restart has ended. Only a few snapshots are in memory at a time.
func (l *Loader) Merge(ctx context.Context, names ...string) (report.Report, error) {
	r, err := l.merge(ctx, names)
	l.services.Rank(r.Sites)
	// That ranks what is held like what is lost, as it is at the end of a test. While a program runs, it is no finding.
	findings := r.Findings()
	r.Sites = append(findings, slices.DeleteFunc(r.Sites, func(s report.Site) bool { return report.IsFinding(&r, &s) })...)
	return r, err
}

func (l *Loader) merge(ctx context.Context, names []string) (report.Report, error) {
	sources, err := l.expand(ctx, names)
	if err != nil {
		return report.Report{}, err
	}
	var sum merge.Sum
	var census census
	lives := lives{}
	used := map[string]bool{}
	for s, loaded := range l.readAhead(sources) {
		if errors.Is(loaded.err, errSkipped) {
			continue
		}
		if loaded.err != nil {
			return report.Report{}, loaded.err
		}
		used[s.folder] = true
		if l.Observe != nil {
			l.Observe(loaded.report)
		}
		lives.see(s, loaded.report)
		latest, err := census.admit(s, loaded.report)
		if err != nil {
			return report.Report{}, err
		}
		if len(sources) == 1 {
			return loaded.report, nil
		}
		if latest && !census.overtaken {
			sum.Add(loaded.report)
		}
	}
	for _, s := range sources {
		if !used[s.folder] {
			return report.Report{}, named(s.folder, errNoSnapshots)
		}
	}
	ended := census.bury(lives.replaced())
	if !census.overtaken {
		return sum.Report(), nil
	}
	r, err := l.sum(slices.DeleteFunc(sources, func(s *source) bool { return !census.latest[s] }))
	if len(ended) > 0 {
		r.Notes = append(r.Notes, restartNote(ended))
	}
	return r, err
}

func (l *Loader) sum(sources []*source) (report.Report, error) {
	var sum merge.Sum
	for s, loaded := range l.readAhead(sources) {
		if errors.Is(loaded.err, errSkipped) {
			return report.Report{}, named(s.name, errors.New("removed while it was being read"))
		}
		if loaded.err != nil {
			return report.Report{}, loaded.err
		}
		sum.Add(loaded.report)
	}
	return sum.Report(), nil
}

type result struct {
	report report.Report
	err    error
}

// readAhead reads a few sources ahead, and yields them in order, with their lines chosen.
func (l *Loader) readAhead(sources []*source) iter.Seq2[*source, result] {
	return func(yield func(*source, result) bool) {
		ahead := min(runtime.GOMAXPROCS(0)+1, 8)
		var pending []chan result
		for i, s := range sources {
			for len(pending) < min(i+ahead, len(sources)) {
				next, done := sources[len(pending)], make(chan result, 1)
				pending = append(pending, done)
				go func() {
					r, err := next.read()
					done <- result{r, err}
				}()
			}
			loaded := <-pending[i]
			if loaded.err == nil {
				loaded.report = l.services.Present(loaded.report)
			}
			if !yield(s, loaded) {
				return
			}
			if l.Progress != nil {
				l.Progress(i+1, len(sources))
			}
		}
	}
}
