package snapshot

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/rt/report"
)

// Write writes r to w as a gzipped pprof profile.
func Write(w io.Writer, r report.Report) error {
	head, err := json.Marshal(header{
		Packages: r.Packages, Repeats: r.Repeats,
		Version: version, Program: r.Program, Process: r.Process, Merged: r.Merged, Final: r.Final, Tracked: r.Tracked,
		Unchecked: r.Unchecked, Started: r.Started, Checked: r.Checked, Kinds: r.Kinds, Build: r.Build,
	})
	if err != nil {
		return err
	}
	comments := []string{headerPrefix + string(head)}
	for _, what := range r.Unchecked {
		comments = append(comments, uncheckedPrefix+what)
	}
	b := builder{
		Profile: Profile{SampleTypes: []string{countType, bytesType, leakedType}, DefaultSampleType: countType, Comments: append(comments, r.Notes...)},
		parts:   newPartWriter(),
	}
	if !r.Time.IsZero() {
		b.TimeNanos = r.Time.UnixNano()
	}
	for i := range r.Sites {
		s := &r.Sites[i]
		for j := range s.Traces {
			b.addTrace(s, &s.Traces[j], report.IsFinding(&r, s))
		}
	}
	for _, p := range r.Pairs {
		b.parts.Pairs = append(b.parts.Pairs, [3]int64{b.parts.stack(p.Acquire), b.parts.stack(p.Release), p.Count})
	}
	if len(b.parts.Lists)+len(b.parts.Pairs) > 0 {
		parts, err := json.Marshal(b.parts.partTable)
		if err != nil {
			return err
		}
		b.Comments = append(b.Comments, partsPrefix+string(parts))
	}
	packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	if _, err := packed.Write(b.encode()); err != nil {
		return err
	}
	return packed.Close()
}

type builder struct {
	Profile
	parts *partWriter
}

func (b *builder) addTrace(s *report.Site, t *report.Trace, leaked bool) {
	stack := t.Stack
	if len(stack) == 0 || report.Portable(stack[0]) != report.Portable(s.Frame) {
		stack = append([]report.Frame{s.Frame}, stack...)
	}
	sample := b.addSample(stack, t.Count, t.Bytes)
	if leaked {
		sample.Value[2], b.DefaultSampleType = t.Count, leakedType
	}
	sample.Label = stringLabels(s, t)
	setNumber(sample, ageLabel, int64(t.Age))
	setNumber(sample, droppedLabel, t.Dropped)
	if s.Likely {
		setNumber(sample, likelyLabel, 1)
	}
	if s.Keepable {
		setNumber(sample, keepableLabel, 1)
	}
	if s.Overdue {
		setNumber(sample, overdueLabel, 1)
	}
	setNumber(sample, partsLabel, b.parts.add(s, t))
}

func stringLabels(s *report.Site, t *report.Trace) map[string][]string {
	labels := map[string][]string{}
	set := func(key, value string) {
		if value != "" {
			labels[key] = append(labels[key], value)
		}
	}
	set(typeLabel, s.Type)
	set(kindLabel, s.Kind)
	set(verdictLabel, string(s.Verdict))
	set(packageLabel, t.Package)
	set(testLabel, t.Test)
	set(heldByLabel, t.HeldBy)
	for key, value := range t.Labels {
		switch {
		case value == "":
			set(emptyLabel, key)
		case strings.HasPrefix(key, ownPrefix):
			set(escapedLabel+key, value)
		default:
			set(key, value)
		}
	}
	slices.Sort(labels[emptyLabel])
	return labels
}

func setNumber(s *Sample, key string, n int64) {
	if n != 0 {
		s.NumLabel[key] = []int64{n}
	}
}

func (b *builder) addSample(stack []report.Frame, count, bytes int64) *Sample {
	sample := &Sample{
		Value:    []int64{count, bytes, 0},
		Location: make([]*report.Frame, len(stack)),
		NumLabel: map[string][]int64{},
	}
	for i := range stack {
		sample.Location[i] = &stack[i]
	}
	b.Sample = append(b.Sample, sample)
	return sample
}
