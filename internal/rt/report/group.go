package report

import (
	"cmp"
	"slices"
)

// A Key is equal for the sites that a report shows as one.
type Key struct {
	site, root Frame
	typ        string
	verdict    Verdict
	overdue    bool
}

// KeyOf returns the key of s.
func KeyOf(s *Site) Key {
	k := Key{site: Portable(s.Frame), typ: s.Type, verdict: s.Verdict, overdue: s.Overdue}
	if s.Root != nil {
		k.root = Portable(*s.Root)
	}
	return k
}

// Group merges the sites that share a line, type, verdict and root, fills in
// their totals from their traces, and sorts them worst first.
func Group(sites []Site) []Site {
	index := make(map[Key]int, len(sites))
	store := make([]Site, 0, len(sites))
	var grouped []*Site // pointers sort faster
	for _, s := range sites {
		k := KeyOf(&s)
		if i, ok := index[k]; ok {
			grouped[i].Traces = append(grouped[i].Traces, s.Traces...)
			continue
		}
		index[k] = len(grouped)
		s.Traces = slices.Clone(s.Traces)
		store = append(store, s)
		grouped = append(grouped, &store[len(store)-1])
	}
	for _, s := range grouped {
		s.total()
	}
	slices.SortFunc(grouped, worstFirst)
	sorted := make([]Site, len(grouped))
	for i, s := range grouped {
		sorted[i] = *s
	}
	return sorted
}

func (s *Site) total() {
	s.Count, s.Bytes, s.Age, s.Init = 0, 0, 0, len(s.Traces) > 0
	for _, t := range s.Traces {
		s.Count += t.Count
		s.Bytes += t.Bytes
		s.Age = max(s.Age, t.Age)
		s.Init = s.Init && slices.ContainsFunc(t.Stack, IsInit)
	}
	slices.SortStableFunc(s.Traces, func(a, b Trace) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.Age, a.Age))
	})
}
