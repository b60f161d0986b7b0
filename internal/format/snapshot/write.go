package snapshot

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/refleak/refleak/internal/rt/report"
)

// Write writes r to w as a gzipped pprof profile.
func Write(w io.Writer, r report.Report) error {
	head, err := json.Marshal(header{
		Version: version, Program: r.Program, Process: r.Process, Merged: r.Merged, Final: r.Final, Tracked: r.Tracked,
		Unchecked: r.Unchecked, Started: r.Started, Checked: r.Checked,
	})
	if err != nil {
		return err
	}
	comments := []string{headerPrefix + string(head)}
	for _, what := range r.Unchecked {
		comments = append(comments, uncheckedPrefix+what)
	}
	b := builder{
		Profile: &profile.Profile{
			SampleType: []*profile.ValueType{
				{Type: countType, Unit: "count"}, {Type: bytesType, Unit: "bytes"}, {Type: leakedType, Unit: "count"},
			},
			DefaultSampleType: countType,
			PeriodType:        &profile.ValueType{Type: countType, Unit: "count"},
			Period:            1,
			Comments:          append(comments, r.Notes...),
			// The flags tell pprof and profile servers not to look for a binary.
			Mapping: []*profile.Mapping{{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true}},
		},
		functions: map[report.Frame]*profile.Function{},
		locations: map[report.Frame]*profile.Location{},
		parts:     newPartWriter(),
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
	if len(b.parts.Lists) > 0 {
		parts, err := json.Marshal(b.parts.partTable)
		if err != nil {
			return err
		}
		b.Comments = append(b.Comments, partsPrefix+string(parts))
	}
	// Profile.Write would drop the error of the last flush, a full disk's.
	packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	if err := b.WriteUncompressed(packed); err != nil {
		return err
	}
	return packed.Close()
}

type builder struct {
	*profile.Profile
	functions map[report.Frame]*profile.Function
	locations map[report.Frame]*profile.Location
	parts     *partWriter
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
	sample.NumUnit = map[string][]string{ageLabel: {"nanoseconds"}}
	setNumber(sample, droppedLabel, t.Dropped)
	if s.Likely {
		setNumber(sample, likelyLabel, 1)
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
	set(verdictLabel, string(s.Verdict))
	set(packageLabel, t.Package)
	set(testLabel, t.Test)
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

func setNumber(s *profile.Sample, key string, n int64) {
	if n != 0 {
		s.NumLabel[key] = []int64{n}
	}
}

func (b *builder) addSample(stack []report.Frame, count, bytes int64) *profile.Sample {
	sample := &profile.Sample{
		Value:    []int64{count, bytes, 0},
		Location: make([]*profile.Location, len(stack)),
		NumLabel: map[string][]int64{},
	}
	for i, f := range stack {
		sample.Location[i] = b.location(f)
	}
	b.Sample = append(b.Sample, sample)
	return sample
}

func (b *builder) location(f report.Frame) *profile.Location {
	if l, ok := b.locations[f]; ok {
		return l
	}
	key := report.Frame{Function: f.Function, File: f.File}
	function, ok := b.functions[key]
	if !ok {
		function = &profile.Function{ID: uint64(len(b.Function) + 1), Name: f.Function, SystemName: f.Function, Filename: f.File}
		b.functions[key] = function
		b.Function = append(b.Function, function)
	}
	l := &profile.Location{
		ID:      uint64(len(b.Location) + 1),
		Mapping: b.Mapping[0],
		Line:    []profile.Line{{Function: function, Line: int64(f.Line)}},
	}
	b.locations[f] = l
	b.Location = append(b.Location, l)
	return l
}
