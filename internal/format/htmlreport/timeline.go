package htmlreport

import (
	"slices"
	"time"

	"github.com/refleak/refleak/internal/rt/report"
)

// A Timeline remembers how many references each line had in each of many
// reports. The zero value is empty.
type Timeline struct {
	ids    map[report.Origin]int32
	points []point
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

// Add records r.
func (t *Timeline) Add(r report.Report) {
	if r.Time.IsZero() {
		return
	}
	if t.ids == nil {
		t.ids = map[report.Origin]int32{}
	}
	p := point{time: r.Time, process: r.Process, counts: make([]tally, len(r.Sites))}
	for i := range r.Sites {
		origin := report.OriginOf(&r.Sites[i])
		id, ok := t.ids[origin]
		if !ok {
			id = int32(len(t.ids))
			t.ids[origin] = id
		}
		p.counts[i] = tally{id, r.Sites[i].Count}
	}
	t.points = append(t.points, p)
}

// series returns the times of the reports, in order, and for each of origins
// its count at those times: the sum over the latest report of each process.
func (t *Timeline) series(origins []report.Origin) (times []time.Time, counts [][]int64) {
	slices.SortStableFunc(t.points, func(a, b point) int { return a.time.Compare(b.time) })
	column := map[int32]int{}
	for i, origin := range origins {
		if id, ok := t.ids[origin]; ok {
			column[id] = i
		}
	}
	counts = make([][]int64, len(origins))
	sum := make([]int64, len(origins))
	latest := map[string][]int64{}
	for _, p := range t.points {
		own := make([]int64, len(origins))
		for _, c := range p.counts {
			if i, ok := column[c.id]; ok {
				own[i] += c.count
			}
		}
		for i, n := range latest[p.process] {
			sum[i] -= n
		}
		if p.process != "" {
			latest[p.process] = own
		}
		times = append(times, p.time)
		for i, n := range own {
			sum[i] += n
			counts[i] = append(counts[i], sum[i])
		}
	}
	return times, counts
}
