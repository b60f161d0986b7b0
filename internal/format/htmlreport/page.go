package htmlreport

import (
	"fmt"
	"slices"
	"time"

	"github.com/refleak/refleak/internal/rt/report"
)

const (
	excerptRadius = 3
	growthLines   = 6
)

// A page is the data that the scripts show. Frames and strings are stored
// once and referred to by index, which keeps a large page small.
type page struct {
	Headline  string           `json:"headline"`
	Program   string           `json:"program"`
	Time      time.Time        `json:"time,omitzero"`
	Final     bool             `json:"final"`
	Tracked   int64            `json:"tracked"`
	Processes int              `json:"processes"`
	Notes     []string         `json:"notes,omitempty"`
	Unchecked []string         `json:"unchecked,omitempty"`
	Verdicts  []report.Verdict `json:"verdicts"`
	Strings   []string         `json:"strings"`
	// Frames holds function, short function, path and line.
	Frames [][4]int `json:"frames"`
	Sites  []site   `json:"sites"`
	// Code holds, by path, the lines around the sites.
	Code   map[int]*excerpt `json:"code"`
	Growth growth           `json:"growth,omitzero"`

	sources  *report.Sources
	stringAt map[string]int
	frameAt  map[report.Frame]int
}

type site struct {
	Frame   int     `json:"frame"`
	Type    int     `json:"type"`
	Verdict int     `json:"verdict"`
	Count   int64   `json:"count"`
	Bytes   int64   `json:"bytes,omitempty"`
	Age     int64   `json:"age"` // in milliseconds
	Likely  bool    `json:"likely,omitempty"`
	Init    bool    `json:"init,omitempty"`
	Finding bool    `json:"finding,omitempty"`
	Advice  int     `json:"advice,omitempty"`
	Tests   []int   `json:"tests,omitempty"`
	Labels  []int   `json:"labels,omitempty"`
	Stacks  []stack `json:"stacks"`
	// Ages holds age and count.
	Ages     [][2]int64 `json:"ages,omitempty"`
	History  []stack    `json:"history,omitempty"`
	Dropped  int64      `json:"dropped,omitempty"`
	Root     []int      `json:"root,omitempty"`
	Cycle    []int      `json:"cycle,omitempty"`
	Children []site     `json:"children,omitempty"`
}

type stack struct {
	Count  int64 `json:"count"`
	Frames []int `json:"frames,omitempty"`
	Inner  []int `json:"inner,omitempty"`
}

type excerpt struct {
	Lines map[int]string `json:"lines"`
	Newer bool           `json:"newer,omitempty"`
}

type growth struct {
	Times  []int64   `json:"times"`
	Frames []int     `json:"frames"`
	Counts [][]int64 `json:"counts"`
}

func newPage(r report.Report, timeline *Timeline) *page {
	entries := report.Fold(r)
	p := &page{
		Headline: report.Headline(r, entries), Program: report.Printable(r.Program), Time: r.Time,
		Final: r.Final, Tracked: r.Tracked, Processes: len(report.Processes(r)), Verdicts: report.Verdicts(),
		Strings: []string{""}, Frames: [][4]int{}, Sites: make([]site, 0, len(entries)), Code: map[int]*excerpt{},
		sources: report.NewSources(r), stringAt: map[string]int{"": 0}, frameAt: map[report.Frame]int{},
	}
	for _, note := range r.Notes {
		p.Notes = append(p.Notes, report.Printable(note))
	}
	for _, what := range report.Unchecked(r) {
		p.Unchecked = append(p.Unchecked, report.Printable(what))
	}
	for _, e := range entries {
		s := p.site(e.Site)
		s.Finding, s.Advice = e.Finding, p.text(e.Advice())
		for _, child := range slices.Concat(e.Partners, e.Children) {
			s.Children = append(s.Children, p.site(child))
		}
		p.Sites = append(p.Sites, s)
	}
	if timeline != nil {
		p.addGrowth(r, timeline)
	}
	return p
}

func (p *page) site(s *report.Site) site {
	out := site{
		Frame: p.frame(s.Frame), Type: p.text(s.Type), Verdict: slices.Index(p.Verdicts, s.Verdict),
		Count: s.Count, Bytes: s.Bytes, Age: s.Age.Milliseconds(), Likely: s.Likely, Init: s.Init,
		Tests: each(report.Tests(s), p.text), Labels: p.labels(s), Cycle: each(s.Cycle, p.frame),
		Stacks: []stack{},
	}
	if s.Root != nil {
		out.Root = []int{p.frame(*s.Root)}
	}
	for _, t := range report.ByStack(s.Traces) {
		out.Stacks = append(out.Stacks, stack{t.Count, each(report.OwnFrames(t.Stack), p.frame), each(t.Inner, p.frame)})
	}
	for _, t := range s.Traces {
		if len(s.Traces) > 1 {
			out.Ages = append(out.Ages, [2]int64{t.Age.Milliseconds(), t.Count})
		}
		if out.History == nil && out.Dropped == 0 {
			out.Dropped = t.Dropped
			for _, c := range t.History {
				out.History = append(out.History, stack{Count: c.Delta, Frames: each(report.OwnFrames(c.Stack), p.frame)})
			}
		}
	}
	p.addExcerpt(s.Frame, p.Frames[out.Frame][2])
	return out
}

// labels takes the keys in turn, since the page lists only the first labels.
func (p *page) labels(s *report.Site) (labels []int) {
	for keys := report.Labels(s); len(keys) > 0; {
		for i, values := range keys {
			labels, keys[i] = append(labels, p.text(values[0])), values[1:]
		}
		keys = slices.DeleteFunc(keys, func(values []string) bool { return len(values) == 0 })
	}
	return labels
}

func each[T any](items []T, index func(T) int) []int {
	indexes := make([]int, len(items))
	for i, item := range items {
		indexes[i] = index(item)
	}
	return indexes
}

func (p *page) text(s string) int {
	i, ok := p.stringAt[s]
	if !ok {
		i, p.stringAt[s] = len(p.Strings), len(p.Strings)
		p.Strings = append(p.Strings, report.Printable(s))
	}
	return i
}

func (p *page) frame(f report.Frame) int {
	i, ok := p.frameAt[f]
	if !ok {
		i, p.frameAt[f] = len(p.Frames), len(p.Frames)
		p.Frames = append(p.Frames, [4]int{p.text(f.Function), p.text(report.ShortFunction(f.Function)), p.text(p.sources.Path(f)), f.Line})
	}
	return i
}

func (p *page) addExcerpt(f report.Frame, path int) {
	source := p.sources.File(f)
	if source == nil || f.Line < 1 || f.Line > len(source.Lines) {
		return
	}
	if p.Code[path] == nil {
		p.Code[path] = &excerpt{Lines: map[int]string{}, Newer: source.Newer}
	}
	for n := max(f.Line-excerptRadius, 1); n <= min(f.Line+excerptRadius, len(source.Lines)); n++ {
		p.Code[path].Lines[n] = fmt.Sprintf("%.300s", source.Lines[n-1])
	}
}

func (p *page) addGrowth(r report.Report, timeline *Timeline) {
	totals := slices.DeleteFunc(report.Totals(r), func(t report.Total) bool { return t.Verdict == report.Indirect })
	totals = totals[:min(len(totals), growthLines)]
	var origins []report.Origin
	for _, t := range totals {
		origins = append(origins, t.Origin())
	}
	times, counts := timeline.series(origins)
	if len(times) < 2 || len(origins) == 0 {
		return
	}
	p.Growth.Counts = counts
	p.Growth.Frames = each(totals, func(t report.Total) int { return p.frame(t.Frame) })
	for _, t := range times {
		p.Growth.Times = append(p.Growth.Times, t.UnixMilli())
	}
}
