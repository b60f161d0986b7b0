package verdict

import (
	"slices"
)

// A site is growing when it keeps setting records, in its old references and
// in all of them, and is not levelling off as a cache does. The first third of
// a run of records is put down to warming up; the other two are compared.
const (
	leastRecords   = 10
	leastPerThird  = 3
	leastPace      = 0.8 // of the last third, relative to the middle one
	maxKeptRecords = 64
)

// A level is how many references a site had at one look.
type level struct{ at, old, all int64 }

func (l level) beats(record level) bool { return l.old > record.old && l.all > record.all }

type trend struct {
	records            []level
	growing, announced bool
	// root is set if the site grows only because that one's objects hold it.
	root *root
}

func (t *trend) observe(l level) {
	if t.hasEnded(l) {
		*t = trend{records: []level{l}}
		return
	}
	last := &t.records[len(t.records)-1]
	if !l.beats(*last) {
		if len(t.records) == 1 {
			last.at = l.at // the run has not begun
		}
		return
	}
	if len(t.records) == maxKeptRecords {
		for i := range maxKeptRecords / 2 {
			t.records[i] = t.records[2*i]
		}
		t.records = t.records[:maxKeptRecords/2]
	}
	t.records = append(t.records, l)
	t.growing = t.growing || t.isSteady()
}

// hasEnded reports whether the run is over: the site has drained, or has set no
// record for as long as the run took.
func (t *trend) hasEnded(l level) bool {
	if len(t.records) == 0 {
		return true
	}
	first, last := t.records[0], t.records[len(t.records)-1]
	stalled := !l.beats(last) && len(t.records) > leastPerThird && l.at-last.at > last.at-first.at
	return stalled || l.old < (first.old+last.old+1)/2
}

func (t *trend) isSteady() bool {
	end := len(t.records) - 1
	first, last := t.records[0], t.records[end]
	if end < leastRecords || last.old-first.old < first.old/4 {
		return false
	}
	// before returns the last record within so many thirds of the run.
	before := func(thirds int64) int {
		return slices.IndexFunc(t.records, func(l level) bool { return 3*(l.at-first.at) > thirds*(last.at-first.at) }) - 1
	}
	a, b := before(1), before(2)
	return b-a >= leastPerThird && end-b >= leastPerThird &&
		pace(t.records[b], last) >= leastPace*pace(t.records[a], t.records[b])
}

func pace(from, to level) float64 { return float64(to.all-from.all) / float64(to.at-from.at) }
