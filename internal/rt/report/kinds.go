package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/refleak/refleak/internal/rt/resource"
)

// The keys of Report.Kinds.
const (
	Handles = "sharedptr handles"
	Counts  = "counts"
	Pools   = "pools"
	CMemory = "C memory"
	Pairs   = "pairs"
)

// AddKinds adds the kinds of another report to r's.
func (r *Report) AddKinds(kinds map[string]int64) {
	for kind, n := range kinds {
		if r.Kinds == nil {
			r.Kinds = map[string]int64{}
		}
		r.Kinds[kind] += n
	}
}

// kinds lists what r has checked, as in "C memory (12), pools (3,400)".
func kinds(r Report) string {
	var list []string
	for _, kind := range slices.Sorted(maps.Keys(r.Kinds)) {
		list = append(list, Printable(kind)+" ("+Number(r.Kinds[kind])+")")
	}
	return strings.Join(list, ", ")
}

// adviceForKind is Advice for a resource with no count.
func (e Entry) adviceForKind() string {
	switch {
	case e.Kind == resource.Pooled.Word():
		return "it was already in the pool, so two users will get it; remove one of the two releases"
	case e.Verdict == Overreleased:
		return "it had already been released; remove one of the two releases"
	}
	return "nothing released it; release it on every path, best with defer, or when its owner closes"
}
