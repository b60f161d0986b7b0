package report

import (
	"cmp"
	"slices"
)

// Group merges the sites that share a line, type, verdict and root, fills in
// their totals from their traces, and sorts them worst first.
func Group(sites []Site) []Site {
	type key struct {
		site, root Frame
		typ        string
		verdict    Verdict
	}
	index := make(map[key]int, len(sites))
	grouped := make([]Site, 0, len(sites))
	for _, s := range sites {
		k := key{site: s.Frame, typ: s.Type, verdict: s.Verdict}
		if s.Root != nil {
			k.root = *s.Root
		}
		if i, ok := index[k]; ok {
			grouped[i].Traces = append(grouped[i].Traces, s.Traces...)
			continue
		}
		index[k] = len(grouped)
		s.Traces = slices.Clone(s.Traces)
		grouped = append(grouped, s)
	}
	for i := range grouped {
		grouped[i].total()
	}
	slices.SortFunc(grouped, worstFirst)
	return grouped
}

func (s *Site) total() {
	s.Count, s.Bytes, s.Age = 0, 0, 0
	for _, t := range s.Traces {
		s.Count += t.Count
		s.Bytes += t.Bytes
		s.Age = max(s.Age, t.Age)
	}
	slices.SortStableFunc(s.Traces, func(a, b Trace) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.Age, a.Age))
	})
}

func worstFirst(a, b Site) int {
	return cmp.Or(
		cmp.Compare(a.Verdict.rank(), b.Verdict.rank()),
		cmp.Compare(b.Count, a.Count),
		cmp.Compare(b.Bytes, a.Bytes),
		cmp.Compare(a.File, b.File),
		cmp.Compare(a.Line, b.Line),
		cmp.Compare(a.Type, b.Type),
	)
}
