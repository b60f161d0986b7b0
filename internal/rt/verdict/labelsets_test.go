package verdict

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/report"
)

func TestTheOldestLabelSetsAreKept(t *testing.T) {
	const references = 5000
	sum := newTally()
	for _, born := range rand.New(rand.NewPCG(1, 2)).Perm(references) {
		labels := &goruntime.Labels{List: []goruntime.Label{{Key: "request", Value: strconv.Itoa(born)}}}
		sum.add(&reference{count: 1, born: int64(born), labels: labels}, fate{verdict: report.Lost}, 0)
	}
	byRequest := map[string]int64{}
	for _, g := range sum.all() {
		byRequest[g.labelMap["request"]] += g.count
	}
	for born := range keptLabelSets {
		assert.Equal(t, int64(1), byRequest[strconv.Itoa(born)])
	}
	assert.LessOrEqual(t, len(byRequest), 2*keptLabelSets+1)
	assert.Equal(t, int64(references-len(byRequest)+1), byRequest[""])
}
