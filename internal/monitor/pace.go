package monitor

import "time"

const (
	// A check is followed by a pause of restFactor times its length. A
	// collection may use every processor, so the share of the time that checks
	// take bounds their share of the CPU: here, under 2%.
	restFactor = 60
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

func (p *pace) record(start, end, listed int64, leaking bool) {
	*p = pace{ended: end, listed: listed, leaking: leaking}
	if took := time.Duration(end - start); took > negligible {
		p.rest = restFactor * took
	}
}

// due puts memory before CPU. A longer pause lets a leak pile up, which makes
// the next check longer, and so on without end.
func (p *pace) due(now int64, interval time.Duration, listed func() int64) bool {
	return time.Duration(now-p.ended) >= max(interval, p.rest) || p.leaking && listed() > 2*p.listed+backlog
}
