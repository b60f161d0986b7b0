package report

import "slices"

// DropFixtures removes the references that package initialization or a sync.Once took and that are
// still in reach, along with what they hold, and returns their number. Those that could have been kept stay.
func DropFixtures(r *Report) int64 {
	isRoot := func(s *Site) bool { return s.Verdict == Held && !s.Keepable }
	fixtures := map[string]bool{}
	for _, s := range r.Sites {
		for _, t := range s.Traces {
			if isRoot(&s) && slices.ContainsFunc(t.Stack, IsSetUp) {
				fixtures[StackKey(t.Stack)] = true
			}
		}
	}
	if len(fixtures) == 0 {
		return 0
	}
	before := r.Count()
	r.Sites = Select(*r, "", func(s *Site, t *Trace) int64 {
		if isRoot(s) && fixtures[StackKey(t.Stack)] || s.Verdict == Indirect && fixtures[StackKey(t.RootStack)] {
			return 0
		}
		return t.Count
	}).Sites
	return before - r.Count()
}

// FixturesNote returns the note, if any, for what DropFixtures has removed.
func FixturesNote(dropped int64) []string {
	if dropped == 0 {
		return nil
	}
	return []string{"fixtures made during package init or by a sync.Once still hold " + Plural(dropped, "reference") + "; -fixtures reports them"}
}

// WithoutFarAffairs leaves out the references that a far package takes on a count of such a package, and keeps to itself.
func WithoutFarAffairs(r Report, far func(importPath string) bool) Report {
	isFar := func(f Frame) bool { return far(PackageOf(f)) }
	affairs := map[Frame]bool{}
	for _, s := range r.Sites {
		if inner := s.Traces[0].Inner; s.Verdict != Indirect && !s.Keepable && !UsesMemory(&s) && isFar(s.Frame) && (len(inner) == 0 || isFar(inner[0])) {
			affairs[s.Frame] = true
		}
	}
	if len(affairs) == 0 {
		return r
	}
	return Select(r, "without -track=all, what indirect dependencies keep to themselves is left out:", func(s *Site, t *Trace) int64 {
		if s.Root == nil && affairs[s.Frame] || s.Root != nil && affairs[*s.Root] {
			return 0
		}
		return t.Count
	})
}

// DiscountPools is for a program whose only pools are those of indirect dependencies, which nearly
// every large one has. It keeps them from making an all-clear of a report that checked nothing of the user's.
func DiscountPools(r *Report) {
	if len(r.Sites) == 0 && r.Tracked == r.Kinds[Pools] {
		r.Tracked, r.Kinds = 0, nil
	}
}
