package report

import "slices"

// Headline sums up r, whose entries are given. It says "no leaks" only if
// references were tracked, none is left, and nothing was left out.
func Headline(r Report, entries []Entry) string {
	findings := 0
	for _, e := range entries {
		if e.Finding {
			findings++
		}
	}
	var in string
	if r.Program != "" {
		in = " in " + Printable(r.Program)
	}
	live := Plural(r.Count(), "reference") + " live"
	if r.Final {
		live = Plural(r.Count(), "reference") + " not released"
	}
	if r.Tracked > 0 {
		live += ", of " + Number(r.Tracked) + " tracked"
	}
	switch {
	case findings > 0 && r.Count() == 0 && r.Tracked > 0: // such as a second release
		return Plural(findings, "finding") + in + " (" + Plural(r.Tracked, "reference") + " tracked)"
	case findings > 0:
		return Plural(findings, "finding") + in + " (" + live + ")"
	case slices.Equal(Unchecked(r), []string{nothingTracked}):
		return "nothing was tracked" + in + ", so nothing was checked"
	case r.Tracked == 0 && len(entries) == 0:
		return "nothing was checked" + in
	case len(r.Unchecked) > 0:
		return "not everything was checked" + in + " (" + live + ")"
	case len(entries) > 0 && !r.Final:
		return "no findings so far" + in + " (" + live + ")"
	case len(entries) > 0:
		return live + in
	case len(r.Notes) > 0:
		return "no findings" + in + " (" + Plural(r.Tracked, "reference") + " tracked), but see what was left out:"
	}
	return "no leaks" + in + " (" + Plural(r.Tracked, "reference") + " tracked, none left)"
}

// Advice says in one line what to do about e, or nothing if e is no finding.
func (e Entry) Advice() string {
	switch {
	case !e.Finding:
		return ""
	case e.Kind != "" && e.Verdict != UseAfterRelease:
		return e.adviceForKind()
	case e.Verdict == Overreleased:
		return "the count was already zero; remove one of the releases, or take the reference that it gives up"
	case UsesMemory(e.Site):
		return "the memory may be somebody else's by now; release it after its last use, or copy what has to outlive it"
	case e.Verdict == UseAfterRelease:
		return "a count was raised after its last release; take the reference while another is still held"
	case e.Verdict == Cycle:
		return "these objects hold only each other; make one link weak, or release it before dropping them"
	case e.Verdict == Growing:
		return "old references from this line keep piling up; evict and release them, or bound what holds them"
	case e.Likely:
		return "no release matches this line; add one on every path, or hand the reference to an owner that does"
	case e.Verdict == Lost:
		return "the handle was dropped without a Put; call Put on every path, best with defer"
	}
	return "still reachable at the end; put it when its owner closes, or call Keep if it is meant to last"
}
