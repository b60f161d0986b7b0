package summary

import (
	"bytes"
	"encoding/gob"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func randomRange(random *rand.Rand) Range {
	r := Range{}
	for range random.IntN(4) {
		n := random.Int64N(7) - 3
		if narrower, ok := r.Meet([]Range{Exactly(n), Except(n), AtLeast(n), AtMost(n)}[random.IntN(4)]); ok {
			r = narrower
		}
	}
	return r
}

// A range that ruled a possible value out would hide a path from the walk.
func TestRangesKeepEveryPossibleValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		a, b := randomRange(random), randomRange(random)
		meet, possible := a.Meet(b)
		shared := false
		for n := int64(-6); n <= 6; n++ {
			if a.Admits(n) && b.Admits(n) {
				shared = true
				require.True(t, possible && meet.Admits(n), "%+v meets %+v at %d", a, b, n)
			}
			if a.Admits(n) || b.Admits(n) {
				require.True(t, a.Hull(b).Admits(n), "the hull of %+v and %+v lacks %d", a, b, n)
			}
		}
		require.Equal(t, shared, possible, "%+v and %+v", a, b)
	}
}

func TestReduce(t *testing.T) {
	consumes := []Effect{{Path: Param(0), Delta: -1}}
	returns := func(r Range) []Binding { return []Binding{{Path: Result(0), Range: r}} }

	t.Run("keeps apart what the result tells apart", func(t *testing.T) {
		outcomes := []Outcome{{Effects: consumes, Bindings: returns(Zero)}, {Bindings: returns(NonZero)}}
		assert.Equal(t, outcomes, Reduce(outcomes))
	})
	t.Run("lets a disputed reference escape", func(t *testing.T) {
		reduced := Reduce([]Outcome{{Effects: consumes, Bindings: returns(Zero)}, {Bindings: returns(Zero)}})
		require.Len(t, reduced, 1)
		assert.Equal(t, Effect{Path: Param(0), Flags: Escapes}, reduced[0].Effect(Param(0)))
	})
	t.Run("sees no dispute over nil", func(t *testing.T) {
		reduced := Reduce([]Outcome{{Effects: consumes}, {When: []Condition{{Param(0), Zero}}}})
		assert.Equal(t, []Outcome{{Effects: consumes}}, reduced)
	})
}

func TestSummarySurvivesAsAFact(t *testing.T) {
	sent := &Summary{
		Outcomes: []Outcome{{}, {
			When:     []Condition{{Param(1), Zero}},
			Effects:  []Effect{{Path: Param(0).Then("p.T.f").Then(Load), Delta: -1, Flags: Handle}},
			Bindings: []Binding{{Path: Result(0), Kind: Owned, Range: NonZero, Yields: Terms{Owned: Bit(1)}}},
		}},
		Writes:    Bit(0),
		Callbacks: []Callback{{Param: 2, Terms: Terms{Lent: Bit(0)}}},
	}
	var wire bytes.Buffer
	require.NoError(t, gob.NewEncoder(&wire).Encode(sent))
	received := new(Summary)
	require.NoError(t, gob.NewDecoder(&wire).Decode(received))
	assert.True(t, sent.Equal(received))
}
