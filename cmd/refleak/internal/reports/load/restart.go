package load

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/refleak/refleak/internal/rt/report"
)

// A life is what the snapshots in a folder tell of one process.
type life struct {
	service
	process, host string
	started       time.Time // zero if its snapshots do not say
	first, last   time.Time
	wasRunning    bool // it left more than a report at its exit
	latest        *source
	leakedAtLast  int64
}

// A service is a program that writes to a folder, run after run.
type service struct{ folder, program string }

// lives are keyed by process.
type lives map[string]*life

func (ls lives) see(s *source, r report.Report) {
	if s.folder == "" || r.Process == "" {
		return
	}
	l := ls[r.Process]
	if l == nil {
		l = &life{service: service{s.folder, r.Program}, process: r.Process, host: report.Host(r), started: r.Started, first: r.Time}
		ls[r.Process] = l
	}
	l.wasRunning = l.wasRunning || !r.Final
	if r.Time.Before(l.first) {
		l.first = r.Time
	}
	if l.latest == nil || r.Time.After(l.last) {
		l.last, l.latest, l.leakedAtLast = r.Time, s, 0
		for _, site := range r.Findings() {
			l.leakedAtLast += site.Count
		}
	}
}

func (l *life) isSeries() bool { return l.last.After(l.first) }

// began is when l started or, failing that, when its series of snapshots did. It is zero if neither is known.
func (l *life) began() time.Time {
	if l.started.IsZero() && l.isSeries() {
		return l.first
	}
	return l.started
}

// replaced returns the processes that a restart has put an end to. A start
// replaces at most one: that of the same service which last fell silent before
// it. One on another host must have been writing snapshots until then, since a
// single snapshot from each of many hosts shows no silence.
func (ls lives) replaced() (ended []*life) {
	byService := map[service][]*life{}
	for _, l := range ls {
		if l.wasRunning {
			byService[l.service] = append(byService[l.service], l)
		}
	}
	for _, byEnd := range byService {
		slices.SortFunc(byEnd, byLastSnapshot)
		var silent []*life
		for _, next := range slices.SortedStableFunc(slices.Values(byEnd), func(a, b *life) int { return a.began().Compare(b.began()) }) {
			for ; len(byEnd) > 0 && byEnd[0] != next && byEnd[0].last.Before(next.began()); byEnd = byEnd[1:] {
				silent = append(silent, byEnd[0])
			}
			if at := predecessor(silent, next); at >= 0 {
				ended = append(ended, silent[at])
				silent = slices.Delete(silent, at, at+1)
			}
		}
	}
	slices.SortFunc(ended, byLastSnapshot)
	return ended
}

func byLastSnapshot(a, b *life) int {
	return cmp.Or(a.last.Compare(b.last), cmp.Compare(a.latest.name, b.latest.name))
}

func predecessor(silent []*life, next *life) int {
	elsewhere := -1
	for i, l := range slices.Backward(silent) {
		if l.host == next.host {
			return i
		}
		if elsewhere < 0 && l.isSeries() {
			elsewhere = i
		}
	}
	return elsewhere
}

// restartNote says what was left out, and where to find the last that leaked: it may have died of it.
func restartNote(ended []*life) string {
	note := "restarts ended " + report.Number(int64(len(ended))) + " earlier processes, which are left out"
	if len(ended) == 1 {
		note = "a restart ended an earlier process, which is left out"
	}
	for _, l := range slices.Backward(ended) {
		if l.leakedAtLast > 0 {
			return fmt.Sprintf("%s; %s shows %s leaked before then", note, l.latest.name, report.Plural(l.leakedAtLast, "reference"))
		}
	}
	return note
}
