package report

// Select returns r with as many references of each trace as keep returns.
// Indirect sites stay if their root does, and go if it goes.
func Select(r Report, keep func(*Site, *Trace) int64) Report {
	var sites []Site
	add := func(s *Site) {
		if kept, ok := Trim(s, keep); ok {
			sites = append(sites, kept)
		}
	}
	for _, e := range Fold(r) {
		before := len(sites)
		add(e.Site)
		for _, s := range e.Partners {
			add(s)
		}
		if len(sites) > before {
			for _, s := range e.Children {
				sites = append(sites, *s)
			}
		}
	}
	r.Sites = Group(sites)
	return r
}

// Trim returns s with as many references of each trace as keep returns, and
// whether any are left. Its totals are stale until it is grouped.
func Trim(s *Site, keep func(*Site, *Trace) int64) (Site, bool) {
	kept := *s
	kept.Traces = nil
	for i, t := range s.Traces {
		if n := keep(s, &s.Traces[i]); n > 0 {
			if n < t.Count {
				t.Count, t.Bytes = n, t.Bytes/t.Count*n
			}
			kept.Traces = append(kept.Traces, t)
		}
	}
	return kept, len(kept.Traces) > 0
}
