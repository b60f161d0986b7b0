package pairing_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/internal/rt/pairing"
)

func TestAPairGivesWayToOneThatIsAsSure(t *testing.T) {
	// Release 3 is sure to fit acquire 0 or 1, and a little likelier 0. Release 4 is sure only of 0.
	fits := map[[2]int]pairing.Fit{{0, 3}: {1, 1}, {1, 3}: {1}, {0, 4}: {1}, {2, 4}: {0, 1}}
	result := pairing.Match([]int64{1, 1, 1, -1, -1}, 1, func(i, j int) pairing.Fit { return fits[[2]int{i, j}] })
	assert.Equal(t, []int64{0, 0, 1, 0, 0}, result.Left)
}

func TestMatchAccountsForEveryReference(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		deltas := make([]int64, 1+random.IntN(8))
		var balance int64
		for i := range deltas {
			deltas[i] = random.Int64N(9) - 4
			balance += deltas[i]
		}
		result := pairing.Match(deltas, 1, func(int, int) pairing.Fit { return pairing.Fit{random.IntN(3), random.IntN(3)} })
		var left int64
		for _, p := range result.Pairs {
			assert.Positive(t, p.Count)
			deltas[p.Acquire] -= p.Count
			deltas[p.Release] += p.Count
		}
		for i, n := range result.Left {
			assert.Equal(t, max(deltas[i], -deltas[i]), n)
			left += n
		}
		assert.Equal(t, max(balance, -balance), left)
	}
}
