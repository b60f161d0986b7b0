package verdict

import (
	"runtime"
	"slices"
	"time"

	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
)

// Last is Final, left raw, for a program that is exiting. It first lets other goroutines,
// finalizers and cleanups give up what they are about to. Since any of them may crash the
// program, it gives meanwhile each report that will do in that case.
func Last(meanwhile func(report.Report)) report.Report {
	stopSweeping()
	state.Lock()
	state.exitBegan = goruntime.Nanotime()
	state.Unlock()
	live.SetCoarseTime(0)
	live.BeginExit()

	const few = 1000
	before := listed()
	if before.live > 0 && before.live < few { // the collection may run a finalizer that panics
		if r := unchecked(); !slices.ContainsFunc(r.Sites, mayYetBeReleased) {
			meanwhile(r)
		}
	}
	// What one cleanup lets go of may have a cleanup of its own.
	const rounds = 5
	for round := 1; ; round, before = round+1, listed() {
		cleanups := goruntime.CleanupsRun()
		r := final(nil)
		if r.Pairs = pairsLike(r.Sites); round == rounds || !slices.ContainsFunc(r.Sites, mayYetBeReleased) {
			return r
		}
		if round == 1 {
			meanwhile(r)
		}
		if goruntime.AwaitCleanups(finalizerPatience); goruntime.CleanupsRun() == cleanups && !awaitStragglers(before) {
			return r
		}
	}
}

func unchecked() report.Report {
	state.Lock()
	defer state.Unlock()
	return build(nil, nil, true)
}

func mayYetBeReleased(s report.Site) bool {
	return s.Verdict == report.Held &&
		slices.ContainsFunc(s.Traces, func(t report.Trace) bool { return !slices.ContainsFunc(t.Stack, report.IsSetUp) })
}

// beganAfterExit reports whether a goroutine that is still at work has made the object since the program began to exit.
func (ref *reference) beganAfterExit() bool {
	born := ref.born
	if ref.history != nil {
		born = ref.history.Changes[0].Born
	}
	return state.exitBegan != 0 && born > state.exitBegan
}

// awaitStragglers waits for other goroutines to give references up, as they do just after a server or a
// test has told them to stop, and then for as long as they keep doing so. It reports whether any did.
func awaitStragglers(before ledger) (released bool) {
	const pause, longest = 10 * time.Millisecond, time.Second
	patience := 10 * pause
	if runtime.NumGoroutine() == 1 {
		patience = 0 // only a timer could start one
	}
	for start := goruntime.Nanotime(); ; time.Sleep(pause) {
		now, waited := listed(), time.Duration(goruntime.Nanotime()-start)
		isDraining := now.live < before.live
		released, before = released || now.released > before.released, now
		if released && !isDraining && waited >= 2*pause || !released && waited >= patience || waited > longest {
			return released
		}
	}
}

// A ledger counts the references of every kind that are in the list, and that have left it by a release.
type ledger struct{ live, released int64 }

func listed() (l ledger) {
	state.Lock()
	defer state.Unlock()
	l.live = live.Len()
	live.EachPair(func(p *live.OpenPair) { l.live += p.Count })
	l.released = live.Taken() + live.ItemsTaken() - l.live - state.settled.total
	return l
}
