// Package snapshotfile reads snapshots. It is apart from package snapshot since
// it needs google/pprof, which a tracked program does without.
package snapshotfile

import (
	"fmt"
	"io"

	"github.com/google/pprof/profile"

	"github.com/refleak/refleak/internal/rt/format/snapshot"
	"github.com/refleak/refleak/internal/rt/report"
)

// Read reads the report that snapshot.Write wrote.
func Read(r io.Reader) (report.Report, error) {
	data, err := snapshot.Unpack(r)
	if err != nil {
		return report.Report{}, err
	}
	p, err := profile.ParseUncompressed(data)
	if err == nil {
		err = p.CheckValid()
	}
	if err != nil {
		return report.Report{}, fmt.Errorf("%w: no valid pprof profile (%w)", snapshot.ErrForeign, err)
	}
	return convert(p).Report()
}

func convert(p *profile.Profile) *snapshot.Profile {
	converted := &snapshot.Profile{Comments: p.Comments, TimeNanos: p.TimeNanos}
	for _, t := range p.SampleType {
		converted.SampleTypes = append(converted.SampleTypes, t.Type)
	}
	frames := make(map[*profile.Location]*report.Frame, len(p.Location))
	for _, l := range p.Location {
		if len(l.Line) == 1 {
			line := l.Line[0]
			frames[l] = &report.Frame{Function: line.Function.Name, File: line.Function.Filename, Line: int(line.Line)}
		}
	}
	for _, s := range p.Sample {
		stack := make([]*report.Frame, len(s.Location))
		for i, l := range s.Location {
			stack[i] = frames[l]
		}
		converted.Sample = append(converted.Sample, &snapshot.Sample{Location: stack, Value: s.Value, Label: s.Label, NumLabel: s.NumLabel})
	}
	return converted
}
