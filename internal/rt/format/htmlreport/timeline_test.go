package htmlreport

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/testenv/reporttest"
)

func (t *Timeline) addCount(minute int, process string, count int64) {
	r := reporttest.Of(reporttest.Site(report.Held, count, "f", 1))
	r.Process, r.Time = process, r.Time.Add(time.Duration(minute)*time.Minute)
	t.Add(r)
}

func TestTimelineAddsTheLatestOfEachProcess(t *testing.T) {
	var timeline Timeline
	timeline.addCount(3, "a", 5)
	timeline.addCount(1, "a", 1)
	timeline.addCount(2, "b", 10)
	assert.Equal(t, []int64{1, 11, 15}, timeline.chart([]string{"a", "b"}).lines[0].counts)

	ended := timeline.chart([]string{"a"})
	assert.Equal(t, []int64{1, 11, 5}, ended.lines[0].counts)
	assert.Equal(t, []int{2}, ended.restarts)
}

func TestThinningKeepsTheWholeSpan(t *testing.T) {
	var timeline Timeline
	for minute := range 1000 {
		timeline.addCount(minute, "a", int64(minute))
		timeline.Thin(20)
	}
	counts := timeline.chart([]string{"a"}).lines[0].counts
	require.Len(t, counts, 20)
	assert.Equal(t, [2]int64{0, 999}, [2]int64{counts[0], counts[19]})
	for i := range counts[1:] {
		assert.Less(t, counts[i+1]-counts[i], int64(150))
	}
}
