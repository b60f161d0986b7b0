package report

// An Entry is a site together with the sites that are part of the same story.
type Entry struct {
	*Site
	// Finding is set if the entry calls for a fix.
	Finding bool
	// Partners are the other sites of a cycle.
	Partners []*Site
	// Children are the indirect sites that the entry holds.
	Children []*Site
}

// Fold arranges r's sites as a reader meets them: worst first, a cycle once,
// and indirect sites under their root. An indirect site whose root is not in r
// is an entry of its own.
func Fold(r Report) []Entry {
	entries := make([]Entry, 0, len(r.Sites))
	cycles := map[Frame]int{}
	var indirect []*Site
	for i := range r.Sites {
		s := &r.Sites[i]
		switch s.Verdict {
		case Indirect:
			indirect = append(indirect, s)
			continue
		case Cycle:
			if at, ok := cycles[Portable(s.Frame)]; ok {
				entries[at].Partners = append(entries[at].Partners, s)
				continue
			}
			for _, f := range s.Cycle {
				cycles[Portable(f)] = len(entries)
			}
		}
		entries = append(entries, Entry{Site: s, Finding: IsFinding(&r, s)})
	}
	if len(indirect) == 0 {
		return entries
	}
	roots := cycles
	for i, e := range entries {
		if at, ok := roots[Portable(e.Frame)]; !ok || i < at { // a line's worst entry wins
			roots[Portable(e.Frame)] = i
		}
	}
	for _, s := range indirect {
		if s.Root != nil {
			if at, ok := roots[Portable(*s.Root)]; ok {
				entries[at].Children = append(entries[at].Children, s)
				continue
			}
		}
		entries = append(entries, Entry{Site: s})
	}
	return entries
}
