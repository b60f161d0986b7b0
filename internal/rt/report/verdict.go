package report

import "slices"

// A Verdict says what is known about a live reference.
type Verdict string

const (
	// Overreleased means that the site released a count that was already zero.
	// It stands in for the panic in counts that are only being watched.
	Overreleased Verdict = "overreleased"
	// UseAfterRelease means that the site used a resource after its last release.
	UseAfterRelease Verdict = "use-after-release"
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

var verdicts = [...]Verdict{Overreleased, UseAfterRelease, Lost, Cycle, Growing, Held, Indirect}

// Verdicts returns every verdict, worst first.
func Verdicts() []Verdict { return slices.Clone(verdicts[:]) }

// IsLive reports whether v is about references that are still there, and not
// about a wrong use of one that is gone.
func (v Verdict) IsLive() bool { return v != Overreleased && v != UseAfterRelease }

// Meaning explains v in a sentence, to a reader who has not met it.
func (v Verdict) Meaning() string { return meanings[v] }

var meanings = map[Verdict]string{
	Overreleased:    "A resource was released once too often.",
	UseAfterRelease: "A resource was used after its last release.",
	Lost:            "A reference was dropped without being released, so its release can never come.",
	Cycle:           "Objects hold only each other, and can never be released.",
	Growing:         "The references are still reachable, but old ones from this line keep piling up.",
	Held:            "A reference is still reachable and not released. That is normal while a program runs, and a finding at its end.",
	Indirect:        "A leaked object holds the reference. Fixing that leak frees this one too.",
}

func (v Verdict) rank() int { return slices.Index(verdicts[:], v) }
