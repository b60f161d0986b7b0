package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refleak/refleak/internal/rt/report"
)

var (
	// ErrForeign is wrapped by the error for something that is no snapshot at all.
	ErrForeign = errors.New("not a refleak snapshot")
	// ErrTooLarge is the error for a snapshot beyond MaxSize.
	ErrTooLarge = fmt.Errorf("the snapshot is too large: it unpacks to more than the limit of %s", report.Size(MaxSize))
)

// Report returns the report that p was written from.
func (p *Profile) Report() (report.Report, error) {
	if err := checkComments(p.Comments); err != nil {
		return report.Report{}, err
	}
	result, err := readHeader(p)
	if err != nil {
		return report.Report{}, err
	}
	var sites []report.Site
	var budget frameBudget
	parts, err := readParts(p.Comments)
	if err == nil {
		sites, err = readSites(p, parts, &budget)
	}
	if err == nil && parts != nil {
		result.Pairs, err = parts.pairs(&budget)
	}
	if err != nil {
		return report.Report{}, fmt.Errorf("the snapshot is damaged: %w", err)
	}
	result.Sites = report.Group(sites)
	return result, nil
}

// readHeader adds up the headers, of which there are several if pprof merged the profile.
func readHeader(p *Profile) (report.Report, error) {
	var r report.Report
	found := false
	repeated := map[string]bool{}
	for _, comment := range p.Comments {
		text, ok := strings.CutPrefix(comment, headerPrefix)
		if !ok {
			if !repeated[comment] && !strings.HasPrefix(comment, partsPrefix) {
				r.Notes = append(r.Notes, comment)
			}
			continue
		}
		var h header
		err := json.Unmarshal([]byte(text), &h)
		switch {
		case h.Version > version:
			return r, fmt.Errorf("the snapshot has format version %d, newer than this refleak reads (%d); upgrade refleak", h.Version, version)
		case err != nil || h.Version < 1 || h.Tracked < 0:
			return r, errors.New("the snapshot is damaged: bad header")
		case found:
			r.Process, r.Final = "", r.Final && h.Final
			r.Started, r.Checked = time.Time{}, time.Time{}
		default:
			r.Program, r.Process, r.Final, found = h.Program, h.Process, h.Final, true
			r.Started, r.Checked, r.Build = h.Started, h.Checked, h.Build
		}
		r.Merged = append(r.Merged, h.Merged...)
		r.Packages, r.Repeats = append(r.Packages, h.Packages...), max(r.Repeats, h.Repeats)
		r.Tracked += h.Tracked
		r.AddKinds(h.Kinds)
		for _, what := range h.Unchecked {
			if !repeated[uncheckedPrefix+what] {
				r.Unchecked, repeated[uncheckedPrefix+what] = append(r.Unchecked, what), true
			}
		}
	}
	if !found || !slices.Equal(p.SampleTypes, []string{countType, bytesType, leakedType}) {
		return r, fmt.Errorf("%w: a pprof profile of %.80q", ErrForeign, strings.Join(p.SampleTypes, ", "))
	}
	if p.TimeNanos != 0 {
		r.Time = time.Unix(0, p.TimeNanos)
	}
	return r, nil
}

// readParts returns nil unless there is just one table. Where pprof merged
// several, nothing says which of them a sample means.
func readParts(comments []string) (table *partTable, err error) {
	tables := slices.DeleteFunc(slices.Clone(comments), func(c string) bool { return !strings.HasPrefix(c, partsPrefix) })
	if len(tables) == 1 {
		err = json.Unmarshal([]byte(tables[0][len(partsPrefix):]), &table)
	}
	return table, err
}

// readSites returns a site for each trace.
func readSites(p *Profile, parts *partTable, budget *frameBudget) ([]report.Site, error) {
	sites := make([]report.Site, 0, len(p.Sample))
	for _, sample := range p.Sample {
		stack, err := budget.take(len(sample.Location))
		if err != nil {
			return nil, err
		}
		for i, l := range sample.Location {
			if l == nil {
				return nil, errors.New("a location is not one line")
			}
			stack[i] = *l
		}
		if part := number(sample, partLabel); part != 0 {
			if len(sites) == 0 {
				return nil, errors.New("a stack belongs to no sample")
			}
			attach(&sites[len(sites)-1], part, stack, number(sample, deltaLabel))
			continue
		}
		site, err := readSite(sample, stack)
		if n := number(sample, partsLabel); err == nil && n != 0 && parts != nil {
			err = parts.restore(&site, n, budget)
		}
		if err != nil {
			return nil, err
		}
		sites = append(sites, site)
	}
	return sites, nil
}

func readSite(sample *Sample, stack []report.Frame) (report.Site, error) {
	s := report.Site{
		Likely:   number(sample, likelyLabel) != 0,
		Keepable: number(sample, keepableLabel) != 0,
		Overdue:  number(sample, overdueLabel) != 0,
		Traces: []report.Trace{{
			Stack:   stack,
			Count:   sample.Value[0],
			Bytes:   sample.Value[1],
			Age:     time.Duration(number(sample, ageLabel)),
			Dropped: number(sample, droppedLabel),
		}},
	}
	t := &s.Traces[0]
	label := func(key, value string) {
		if t.Labels == nil {
			t.Labels = map[string]string{}
		}
		t.Labels[key] = value
	}
	for key, values := range sample.Label {
		switch key {
		case typeLabel:
			s.Type = values[0]
		case kindLabel:
			s.Kind = values[0]
		case verdictLabel:
			s.Verdict = report.Verdict(values[0])
		case packageLabel:
			t.Package = values[0]
		case testLabel:
			t.Test = values[0]
		case heldByLabel:
			t.HeldBy = values[0]
		case emptyLabel:
			for _, key := range values {
				label(key, "")
			}
		default:
			label(strings.TrimPrefix(key, escapedLabel), values[0])
		}
	}
	switch {
	case len(stack) == 0:
		return s, errors.New("a sample has no stack")
	case t.Count < 0 || t.Bytes < 0:
		return s, errors.New("a sample is negative")
	case !slices.Contains(report.Verdicts(), s.Verdict):
		return s, fmt.Errorf("unknown verdict %.40q", s.Verdict)
	}
	s.Frame = stack[0]
	return s, nil
}

func number(s *Sample, key string) int64 {
	if values := s.NumLabel[key]; len(values) > 0 {
		return values[0]
	}
	return 0
}
