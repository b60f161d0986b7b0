package summary

import "math"

// A Range is what is known about one value, seen as an integer: false and nil are zero,
// and a slice, map or string is its length. The zero Range admits every value.
type Range struct {
	Min, Max       int64
	Hole           int64 // the one value between the bounds that is ruled out
	HasMin, HasMax bool
	HasHole        bool
}

// The ranges that conditions are made of.
var (
	Zero    = Exactly(0)
	True    = Exactly(1)
	NonZero = Except(0)
)

// Exactly admits only n.
func Exactly(n int64) Range { return Range{Min: n, Max: n, HasMin: true, HasMax: true} }

// Except admits everything but n.
func Except(n int64) Range { return Range{Hole: n, HasHole: true} }

// AtLeast admits n and above.
func AtLeast(n int64) Range { return Range{Min: n, HasMin: true} }

// AtMost admits n and below.
func AtMost(n int64) Range { return Range{Max: n, HasMax: true} }

// Bounds returns the least and the greatest value that r admits.
func (r Range) Bounds() (lo, hi int64) {
	lo, hi = math.MinInt64, math.MaxInt64
	if r.HasMin {
		lo = r.Min
	}
	if r.HasMax {
		hi = r.Max
	}
	return lo, hi
}

// Single returns the only value that r admits, if there is just one.
func (r Range) Single() (int64, bool) { return r.Min, r.HasMin && r.HasMax && r.Min == r.Max }

// Admits reports whether the value may be n.
func (r Range) Admits(n int64) bool {
	lo, hi := r.Bounds()
	return lo <= n && n <= hi && (!r.HasHole || r.Hole != n)
}

// Meet returns what is known when both ranges hold, and false if they cannot.
func (r Range) Meet(s Range) (Range, bool) {
	rlo, rhi := r.Bounds()
	slo, shi := s.Bounds()
	lo, hi := max(rlo, slo), min(rhi, shi)
	for range 2 { // one hole may uncover the other
		if lo < hi && (!r.Admits(lo) || !s.Admits(lo)) {
			lo++
		}
		if lo < hi && (!r.Admits(hi) || !s.Admits(hi)) {
			hi--
		}
	}
	if lo > hi || !r.Admits(lo) || !s.Admits(lo) {
		return Range{}, false
	}
	out := between(lo, hi)
	for _, t := range [...]Range{s, r} {
		if t.HasHole && lo < t.Hole && t.Hole < hi {
			out.Hole, out.HasHole = t.Hole, true
		}
	}
	return out, true
}

// Disjoint reports whether no value lies in both ranges.
func (r Range) Disjoint(s Range) bool {
	_, ok := r.Meet(s)
	return !ok
}

// Hull returns what is known when either range holds.
func (r Range) Hull(s Range) Range {
	rlo, rhi := r.Bounds()
	slo, shi := s.Bounds()
	out := between(min(rlo, slo), max(rhi, shi))
	for _, n := range [...]int64{r.Hole, s.Hole, 0} {
		if out.Admits(n) && !r.Admits(n) && !s.Admits(n) {
			out.Hole, out.HasHole = n, true
			break
		}
	}
	return out
}

// Plus returns the range of the value plus n, for an n small enough not to overflow.
func (r Range) Plus(n int64) Range {
	const limit = 1 << 40
	var out Range
	if r.HasMin && -limit < r.Min && r.Min < limit {
		out.Min, out.HasMin = r.Min+n, true
	}
	if r.HasMax && -limit < r.Max && r.Max < limit {
		out.Max, out.HasMax = r.Max+n, true
	}
	return out
}

func between(lo, hi int64) (r Range) {
	if lo != math.MinInt64 {
		r.Min, r.HasMin = lo, true
	}
	if hi != math.MaxInt64 {
		r.Max, r.HasMax = hi, true
	}
	return r
}
