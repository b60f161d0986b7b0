package monitor

import (
	"runtime"
	"time"

	"github.com/refleak/refleak/internal/rt/goruntime"
)

const (
	// A check is followed by a pause of restFactor times its CPU time, and so is
	// a look at the trends. Together they stay under 2% of one processor.
	restFactor = 100
	// A check this short is not worth spacing out.
	negligible = 20 * time.Millisecond
	// backlog is how many references a leaking program may add to the list, beyond
	// doubling it, before a check comes early to clear them out.
	backlog = 1 << 17
	// headroom is the same for the heap's bytes: the list keeps lost values
	// alive until a check, and a few of them may be large.
	headroom = 128 << 20
	// The heap brings a check forward to no less than this fraction of the interval.
	eagerness = 40
)

// pace decides when the next check is due.
type pace struct {
	ended  int64
	rest   time.Duration
	listed int64 // after the last check
	// heap is its size after the last check that found a leak, or the most after any
	// since. So a sound program brings checks forward only when it doubles its record.
	heap    uint64
	leaking bool
}

func (p *pace) record(end int64, cost time.Duration, listed int64, leaking bool) {
	*p = pace{ended: end, listed: listed, heap: p.heap, leaking: leaking}
	if cost > negligible {
		p.rest = restFactor * cost
	}
}

// weigh follows record with the heap's size.
func (p *pace) weigh(heap uint64) {
	if p.leaking || heap > p.heap {
		p.heap = heap
	}
}

// swollen reports whether the heap has grown enough for a check to come early.
func (p *pace) swollen(now int64, interval time.Duration, heap func() uint64) bool {
	return time.Duration(now-p.ended) >= interval/eagerness && heap() > 2*p.heap+headroom
}

// costOf returns the CPU time that check took, or more. The process's own
// figure includes the program's work; the clock's, that of other programs.
func costOf(check func()) time.Duration {
	start, cpuStart := goruntime.Nanotime(), processCPU()
	check()
	cost := time.Duration(goruntime.Nanotime()-start) * time.Duration(runtime.GOMAXPROCS(0))
	if cpu := processCPU() - cpuStart; cpu > 0 {
		return min(cost, cpu)
	}
	return cost
}

// due puts memory before CPU. A longer pause lets a leak pile up, which makes
// the next check longer, and so on without end.
func (p *pace) due(now int64, interval time.Duration, listed func() int64) bool {
	return time.Duration(now-p.ended) >= max(interval, p.rest) || p.leaking && listed() > 2*p.listed+backlog
}

// rested reports whether a check may come before its interval has passed.
func (p *pace) rested(now int64) bool { return time.Duration(now-p.ended) >= p.rest }
