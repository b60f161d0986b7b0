package merge_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/cmd/refleak/internal/reports/merge"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/testenv/reporttest"
)

func held(process string, count int64, final bool) report.Report {
	r := reporttest.Of(reporttest.Site(report.Held, count, "f", 1))
	r.Process, r.Final, r.Notes = process, final, []string{"sampled"}
	return r
}

func sum(reports ...report.Report) report.Report {
	var s merge.Sum
	for _, r := range reports {
		s.Add(r)
	}
	return s.Report()
}

func TestOneReportIsUnchanged(t *testing.T) {
	assert.Equal(t, reporttest.Everything(), sum(reporttest.Everything()))
}

func TestBuildsInOtherFoldersAddUp(t *testing.T) {
	other := held("b", 3, true)
	other.Sites[0].File, other.Sites[0].Traces[0].Stack[0].File = "/ci/main.go", "/ci/main.go"
	got := sum(held("a", 2, true), other)
	require.Len(t, got.Sites, 1)
	assert.Len(t, got.Sites[0].Traces, 1)
	assert.EqualValues(t, 5, got.Count())
	assert.EqualValues(t, 2000, got.Tracked)
	assert.Equal(t, []string{"sampled"}, got.Notes)
	assert.Equal(t, []string{"a", "b"}, got.Merged)
}

func TestHeldIsAFindingOnlyForProcessesThatEnded(t *testing.T) {
	findings := sum(held("running", 50, false), held("ended", 3, true)).Findings()
	require.Len(t, findings, 1)
	assert.EqualValues(t, 3, findings[0].Count)
}
