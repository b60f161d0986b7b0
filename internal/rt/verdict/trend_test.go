package verdict

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

// flagged feeds a site's size over time to a trend. References are old after one look.
func flagged(size func(look int) int) (ever, atEnd bool) {
	var t trend
	previous := 0
	for look := range 300 {
		all := size(look)
		t.observe(level{at: int64(look), old: int64(min(all, previous)), all: int64(all)})
		ever, previous = ever || t.growing, all
	}
	return ever, t.growing
}

func TestLeaksGrow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, size := range map[string]func(int) int{
		"steady":       func(i int) int { return 100 * i },
		"slow":         func(i int) int { return i / 5 },
		"noisy":        func(i int) int { return 10*i + random.IntN(40) },
		"after a fill": func(i int) int { return 1000 + 5*i },
	} {
		_, atEnd := flagged(size)
		assert.True(t, atEnd, name)
	}
}

func TestCachesAndBurstsDoNot(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, size := range map[string]func(int) int{
		"filled":        func(i int) int { return min(200*i, 1000) },
		"levelling off": func(i int) int { return int(1000 * (1 - math.Exp(-float64(i)/8))) },
		"bursts":        func(i int) int { return []int{0, 500, 1000, 1500, 1500, 900, 100, 0}[i%8] },
		"busy":          func(int) int { return 1000 + random.IntN(200) },
	} {
		ever, _ := flagged(size)
		assert.False(t, ever, name)
	}
}

func TestTheSuspicionEndsWithTheGrowth(t *testing.T) {
	ever, atEnd := flagged(func(i int) int { return min(i, 50) * 10 })
	assert.True(t, ever)
	assert.False(t, atEnd)
}
