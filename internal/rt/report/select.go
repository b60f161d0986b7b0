package report

import "slices"

// Select returns r, in its order, with as many references of each trace as
// keep returns, and with a note that what (such as "the filters hide") the rest.
func Select(r Report, what string, keep func(*Site, *Trace) int64) Report {
	var hidden int64
	sites := make([]Site, 0, len(r.Sites))
	for i, s := range r.Sites {
		s.Traces = nil
		for j, t := range r.Sites[i].Traces {
			n := keep(&r.Sites[i], &r.Sites[i].Traces[j])
			hidden += t.Count - n
			if n > 0 {
				if n < t.Count {
					t.Count, t.Bytes = n, t.Bytes/t.Count*n
				}
				s.Traces = append(s.Traces, t)
			}
		}
		if len(s.Traces) > 0 {
			s.total()
			sites = append(sites, s)
		}
	}
	r.Sites = sites
	if hidden > 0 {
		r.Notes = append(slices.Clip(r.Notes), what+" "+Plural(hidden, "reference"))
	}
	return r
}
