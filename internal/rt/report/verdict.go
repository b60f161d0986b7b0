package report

import "slices"

// A Verdict says what is known about a live reference.
type Verdict string

const (
	// Overreleased means that the site released a count that was already zero.
	// It stands in for the panic in counts that are only being watched.
	Overreleased Verdict = "overreleased"
	// Lost means the collector proved that no copy of the handle is left.
	Lost Verdict = "lost"
	// Cycle is Lost for objects that only hold each other.
	Cycle Verdict = "cycle"
	// Growing means reachable, from a site whose old references keep piling up.
	Growing Verdict = "growing"
	// Held means reachable and not put.
	Held Verdict = "held"
	// Indirect means held by a leaked object.
	Indirect Verdict = "indirect"
)

var verdicts = [...]Verdict{Overreleased, Lost, Cycle, Growing, Held, Indirect}

// Verdicts returns every verdict, worst first.
func Verdicts() []Verdict { return slices.Clone(verdicts[:]) }

func (v Verdict) rank() int { return slices.Index(verdicts[:], v) }
