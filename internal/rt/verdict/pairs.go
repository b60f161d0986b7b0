package verdict

import (
	"runtime"

	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/rt/resource"
)

// eachPair is eachLive for the pairs.
func eachPair(f func(*reference, fate)) {
	live.EachPair(func(p *live.OpenPair) {
		end := fate{verdict: report.Held}
		if p.Lost {
			end.verdict = report.Lost
		}
		f(&reference{kind: resource.Pair, stack: p.Stack, typ: p.Type, count: p.Count, bytes: p.Bytes, born: p.Born, labels: p.Labels}, end)
	})
}

func anyOpenPair() (open bool) {
	live.EachPair(func(*live.OpenPair) { open = true })
	return open
}

// settlePairs comes before a final report. Bindings often leave the release to a finalizer, whose
// object may wait in a sync.Pool for two collections, or behind other objects that have finalizers.
func settlePairs() {
	const least, most = 3, 10
	for round := 1; round <= most && anyOpenPair(); round++ {
		before := goruntime.CleanupsRun()
		live.WeakenItems(false)
		runtime.GC()
		if !goruntime.AwaitCleanups(finalizerPatience) || round >= least && goruntime.CleanupsRun() == before {
			break
		}
	}
	if anyOpenPair() {
		live.ExcusePairs()
	}
}

func notePairs(r *report.Report) {
	r.Tracked += live.ItemsTaken()
	if live.ForeignMalloc() {
		r.Unchecked = append(r.Unchecked, "C memory: its release can be seen only with the GNU C library, linked dynamically, "+
			"and without -asan, -msan or a malloc of the program's own; -track=-PACKAGE accepts that")
	}
}
