package htmlreport

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/testenv/reporttest"
)

func TestTimelineAddsTheLatestOfEachProcess(t *testing.T) {
	var timeline Timeline
	var origin report.Origin
	add := func(minute time.Duration, process string, count int64) {
		r := reporttest.Of(reporttest.Site(report.Held, count, "f", 1))
		r.Process, r.Time = process, r.Time.Add(minute*time.Minute)
		timeline.Add(r)
		origin = report.OriginOf(&r.Sites[0])
	}
	add(3, "a", 5)
	add(1, "a", 1)
	add(2, "b", 10)
	times, counts := timeline.series([]report.Origin{origin, {}})
	assert.Len(t, times, 3)
	assert.Equal(t, [][]int64{{1, 11, 15}, {0, 0, 0}}, counts)
}
