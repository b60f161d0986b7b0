// Package merge adds up the reports of many processes and builds.
package merge

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/refleak/refleak/internal/rt/report"
)

// A Sum is a running total of reports, each from a different process. It
// grows with the number of distinct stacks, not with the number of reports.
// The zero value is empty.
type Sum struct {
	head      report.Report
	started   time.Time // of the last process added
	processes map[string]bool
	programs  map[string]bool
	notes     map[string]bool
	sites     []report.Site
	siteAt    map[report.Key]int
	traceAt   map[string]int
	key       []byte
}

// Add adds r to the sum.
func (m *Sum) Add(r report.Report) {
	m.addHead(r)
	for _, s := range r.Sites {
		s.Overdue = s.Verdict == report.Held && (s.Overdue || r.Final)
		traces := s.Traces
		k := report.KeyOf(&s)
		at, ok := m.siteAt[k]
		if !ok {
			at, m.siteAt[k] = len(m.sites), len(m.sites)
			s.Traces = nil
			m.sites = append(m.sites, s)
		}
		for i := range traces {
			m.addTrace(at, &traces[i])
		}
	}
}

func (m *Sum) addHead(r report.Report) {
	if m.siteAt == nil {
		m.head = report.Report{Final: true}
		m.processes, m.programs, m.notes = map[string]bool{}, map[string]bool{}, map[string]bool{}
		m.siteAt, m.traceAt = make(map[report.Key]int, len(r.Sites)), make(map[string]int, len(r.Sites))
	}
	for _, process := range report.Processes(r) {
		m.processes[process] = true
	}
	if r.Time.After(m.head.Time) {
		m.head.Time = r.Time
	}
	// The verdicts are as old as the oldest, and those of a process that was never checked as old as itself.
	if checked := cmp.Or(r.Checked, r.Started); !r.Final && !checked.IsZero() && (m.head.Checked.IsZero() || checked.Before(m.head.Checked)) {
		m.head.Checked = checked
	}
	m.started = r.Started
	m.head.Final = m.head.Final && r.Final
	m.head.Tracked += r.Tracked
	m.head.Repeats = max(m.head.Repeats, r.Repeats)
	m.head.AddKinds(r.Kinds)
	m.programs[r.Program] = true
	for _, program := range r.Packages {
		m.programs[program] = true
	}
	m.head.Unchecked = m.appendNew(m.head.Unchecked, r.Unchecked)
	m.head.Notes = m.appendNew(m.head.Notes, r.Notes)
}

func (m *Sum) appendNew(list, notes []string) []string {
	for _, note := range notes {
		if !m.notes[note] {
			m.notes[note] = true
			list = append(list, note)
		}
	}
	return list
}

func (m *Sum) addTrace(site int, t *report.Trace) {
	key := binary.AppendUvarint(m.key[:0], uint64(site))
	key = binary.AppendUvarint(key, ageClass(t.Age))
	key = report.AppendStack(key, t.Stack)
	key = append(append(key, 1), t.Package...)
	key = append(append(key, 1), t.Test...)
	if len(t.Labels) > 0 {
		for _, name := range slices.Sorted(maps.Keys(t.Labels)) {
			key = fmt.Appendf(key, "\x01%q%q", name, t.Labels[name])
		}
	}
	m.key = key
	s := &m.sites[site]
	at, ok := m.traceAt[string(key)]
	if !ok {
		m.traceAt[string(key)] = len(s.Traces)
		s.Traces = append(s.Traces, *t)
		return
	}
	sum := &s.Traces[at]
	sum.Count += t.Count
	sum.Bytes += t.Bytes
	sum.Age = max(sum.Age, t.Age)
}

// ageClass is equal only for ages within a factor of two, or under a millisecond.
func ageClass(age time.Duration) uint64 {
	return uint64(bits.Len64(uint64(max(age, 0) / time.Millisecond)))
}

// Report returns the sum.
func (m *Sum) Report() report.Report {
	r := m.head
	if programs := slices.Collect(maps.Keys(m.programs)); len(programs) == 1 {
		r.Program = programs[0]
	} else {
		r.Packages = slices.DeleteFunc(slices.Sorted(slices.Values(programs)), func(p string) bool { return p == "" })
	}
	if r.Merged = slices.Sorted(maps.Keys(m.processes)); len(r.Merged) == 1 {
		r.Process, r.Merged = r.Merged[0], nil
		if r.Started = m.started; r.Checked.Equal(r.Started) {
			r.Checked = time.Time{}
		}
	}
	r.Sites = report.Group(m.sites)
	if r.Final {
		for i := range r.Sites {
			r.Sites[i].Overdue = false
		}
	}
	return r
}
