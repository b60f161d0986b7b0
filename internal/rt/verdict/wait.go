package verdict

import (
	"context"
	"slices"
	"time"

	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/report"
)

// Wait returns the final report once nothing in scope is live, or ctx has
// ended, or hopeless says that waiting longer will not help.
func Wait(ctx context.Context, scope Scope, hopeless func(report.Report) bool) report.Report {
	const (
		firstPause, longestPause = 100 * time.Microsecond, 50 * time.Millisecond
		// Most waits end before a collection is worth its cost. Later ones take
		// a tenth of the time at most.
		firstCheck, restFactor = 5 * time.Millisecond, 10
	)
	untilCheck := firstCheck
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		start := goruntime.Nanotime()
		elapsed := func() time.Duration { return time.Duration(goruntime.Nanotime() - start) }
		r := Snapshot(scope)
		idle := len(r.Sites) == 0
		if idle && !anyExcused(scope) {
			r.Final = true
			return r
		}
		sleep := max(pause, elapsed())
		if over := ctx.Err() != nil; over || idle || untilCheck <= 0 {
			if r := Final(scope); over || len(r.Sites) == 0 || hopeless(r) {
				return r
			}
			untilCheck = max(restFactor*elapsed(), longestPause)
		}
		select {
		case <-ctx.Done():
		case <-time.After(sleep):
			untilCheck -= sleep
		}
	}
}

// AnyDead reports whether r has a reference that can never be put.
func AnyDead(r report.Report) bool {
	return slices.ContainsFunc(r.Sites, func(s report.Site) bool { return s.Verdict == report.Lost || s.Verdict == report.Cycle })
}

// NoneHeld reports whether r has no reference that might yet be put.
func NoneHeld(r report.Report) bool {
	return !slices.ContainsFunc(r.Sites, func(s report.Site) bool { return s.Verdict == report.Held || s.Verdict == report.Growing })
}
