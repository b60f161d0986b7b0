package monitor

import (
	"runtime"
	"time"

	"github.com/refleak/refleak/internal/goruntime"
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
)

// pace decides when the next check is due.
type pace struct {
	ended   int64
	rest    time.Duration
	listed  int64 // after the last check
	leaking bool
}

func (p *pace) record(end int64, cost time.Duration, listed int64, leaking bool) {
	*p = pace{ended: end, listed: listed, leaking: leaking}
	if cost > negligible {
		p.rest = restFactor * cost
	}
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
