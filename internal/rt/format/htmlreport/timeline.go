package htmlreport

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/refleak/refleak/internal/rt/report"
)

const chartLines = 6

// A Timeline remembers how many references each line had in each of many
// reports. The zero value is empty. It is safe for concurrent use.
type Timeline struct {
	mu      sync.Mutex
	ids     map[report.Origin]int32
	origins []origin // by id
	points  []point
}

type origin struct {
	report.Origin // with the file's whole path
	leaked        bool
}

type point struct {
	time    time.Time
	process string
	counts  []tally
}

type tally struct {
	id    int32
	count int64
}

// Add records r. Indirect references are left out, since they only follow their root.
func (t *Timeline) Add(r report.Report) {
	if r.Time.IsZero() {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ids == nil {
		t.ids = map[report.Origin]int32{}
	}
	p := point{time: r.Time, process: r.Process, counts: make([]tally, 0, len(r.Sites))}
	for i := range r.Sites {
		s := &r.Sites[i]
		if s.Verdict == report.Indirect {
			continue
		}
		id, ok := t.ids[report.OriginOf(s)]
		if !ok {
			id, t.ids[report.OriginOf(s)] = int32(len(t.origins)), int32(len(t.origins))
			t.origins = append(t.origins, origin{Origin: report.Origin{Frame: s.Frame, Type: s.Type}})
		}
		t.origins[id].leaked = t.origins[id].leaked || report.IsFinding(&r, s)
		p.counts = append(p.counts, tally{id, s.Count})
	}
	t.points = append(t.points, p)
}

// Thin bounds the memory of one process's timeline, whose reports were added in order.
// It forgets those that lie closest to their neighbours, and so keeps the whole span.
func (t *Timeline) Thin(most int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	gap := func(i int) time.Duration { return t.points[i+1].time.Sub(t.points[i-1].time) }
	for len(t.points) > max(most, 2) {
		closest := 1
		for i := 2; i < len(t.points)-1; i++ {
			if gap(i) < gap(closest) {
				closest = i
			}
		}
		t.points = slices.Delete(t.points, closest, closest+1)
	}
}

type chart struct {
	times    []time.Time
	restarts []int // indexes into times
	lines    []line
}

type line struct {
	report.Origin
	counts []int64
}

// chart sums, at the time of each report, the latest report of each process.
// One that is not among the current processes ended with its last report.
func (t *Timeline) chart(current []string) chart {
	t.mu.Lock()
	defer t.mu.Unlock()
	slices.SortStableFunc(t.points, func(a, b point) int { return a.time.Compare(b.time) })
	first, last := map[string]int{}, map[string]int{}
	for i, p := range t.points {
		last[p.process] = i
		if _, seen := first[p.process]; !seen {
			first[p.process] = i
		}
	}
	var c chart
	column := map[int32]int{}
	for i, id := range t.fastestGrowing(first, last) {
		column[id], c.lines = i, append(c.lines, line{Origin: t.origins[id].Origin})
	}
	endsAt := map[int]bool{}
	for _, process := range append(slices.Clip(current), "") {
		delete(last, process)
	}
	for _, i := range last {
		endsAt[i] = true
	}

	sum := make([]int64, len(c.lines))
	latest := map[string][]int64{}
	withdraw := func(process string) {
		for i, n := range latest[process] {
			sum[i] -= n
		}
	}
	for at, p := range t.points {
		own := make([]int64, len(c.lines))
		for _, count := range p.counts {
			if i, ok := column[count.id]; ok {
				own[i] += count.count
			}
		}
		if endsAt[at-1] {
			withdraw(t.points[at-1].process)
			c.restarts = append(c.restarts, at)
		}
		if withdraw(p.process); p.process != "" { // a merge has no name to be replaced by
			latest[p.process] = own
		}
		c.times = append(c.times, p.time)
		for i, n := range own {
			sum[i] += n
			c.lines[i].counts = append(c.lines[i].counts, sum[i])
		}
	}
	return c
}

// fastestGrowing returns the lines to draw: those that grew between the first
// and the last report of a process, findings first, and then the largest.
func (t *Timeline) fastestGrowing(first, last map[string]int) []int32 {
	growth, peak := make([]int64, len(t.origins)), make([]int64, len(t.origins))
	for i, p := range t.points {
		var sign int64
		if i == last[p.process] {
			sign++
		}
		if i == first[p.process] {
			sign--
		}
		for _, c := range p.counts {
			growth[c.id] += sign * c.count
			peak[c.id] = max(peak[c.id], c.count)
		}
	}
	class := func(id int32) (class int) {
		if growth[id] > 0 {
			class += 2
		}
		if t.origins[id].leaked {
			class++
		}
		return class
	}
	var ids []int32
	for id := range int32(len(t.origins)) {
		if peak[id] > 0 {
			ids = append(ids, id)
		}
	}
	slices.SortStableFunc(ids, func(a, b int32) int {
		return cmp.Or(cmp.Compare(class(b), class(a)), cmp.Compare(max(growth[b], 0), max(growth[a], 0)), cmp.Compare(peak[b], peak[a]))
	})
	return ids[:min(len(ids), chartLines)]
}
