package verdict

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/report"
)

// addLabelled takes keys and values in turn.
func addLabelled(sum *tally, born int, words ...string) {
	labels := &goruntime.Labels{}
	for i := 0; i < len(words); i += 2 {
		labels.List = append(labels.List, goruntime.Label{Key: words[i], Value: words[i+1]})
	}
	sum.add(&reference{count: 1, born: int64(born), labels: labels}, fate{verdict: report.Lost}, 0)
}

func countBy(sum *tally, key string) map[string]int64 {
	counts := map[string]int64{}
	for _, g := range sum.all() {
		counts[g.labels.toMap()[key]] += g.count
	}
	return counts
}

func TestCommonValuesAreCountedExactlyBesideIDs(t *testing.T) {
	const references = 3 * spareGroups
	sum, want := newTally(), map[string]int64{}
	for i, born := range rand.New(rand.NewPCG(1, 2)).Perm(references) {
		client := "forgetful\x00"
		switch {
		case i%20 == 0:
			client = "healthy"
		case i > references-100:
			client = "latecomer"
		}
		want[client]++
		addLabelled(sum, born, "client", client, "request", strconv.Itoa(born))
		if i == 261 {
			assert.Equal(t, want, countBy(sum, "client"))
		}
	}
	assert.Equal(t, want, countBy(sum, "client"))

	oldest := map[string]int64{report.NotKept: references - keptSingles}
	for born := range keptSingles {
		oldest[strconv.Itoa(born)] = 1
	}
	assert.Equal(t, oldest, countBy(sum, "request"))
	assert.Less(t, len(sum.groups), spareGroups+keptSets)
}

func TestAValueThatBecomesCommonKeepsItsFirstReferences(t *testing.T) {
	sum := newTally()
	for i := range 1000 {
		addLabelled(sum, i, "client", strconv.Itoa(i))
	}
	assert.Zero(t, countBy(sum, "client")["999"])
	addLabelled(sum, 1000, "client", "999")
	assert.EqualValues(t, 2, countBy(sum, "client")["999"])
}

func TestCombinationsAreBounded(t *testing.T) {
	values, keys, random := newTally(), newTally(), rand.New(rand.NewPCG(3, 4))
	for i := range 5000 {
		addLabelled(values, i, "a", strconv.Itoa(random.IntN(200)), "b", strconv.Itoa(random.IntN(200)), "zone", strconv.Itoa(i%2))
		addLabelled(keys, i, strconv.Itoa(i), "x")
	}
	assert.LessOrEqual(t, len(values.all()), keptSets)
	assert.Equal(t, map[string]int64{"0": 2500, "1": 2500}, countBy(values, "zone"))
	assert.Equal(t, map[string]int64{report.NotKept: 5000}, countBy(keys, report.NotKept))
}

func BenchmarkLabelsThatNeverRepeat(b *testing.B) {
	sum := newTally()
	for i := 0; b.Loop(); i++ {
		addLabelled(sum, i, "client", "a", "request", strconv.Itoa(i))
	}
}
