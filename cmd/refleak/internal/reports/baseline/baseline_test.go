package baseline_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/cmd/refleak/internal/reports/baseline"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/testenv/reporttest"
)

func recorded(t *testing.T, tool baseline.Tool, leaks ...baseline.Leak) *baseline.Baseline {
	name := filepath.Join(t.TempDir(), "baseline.json")
	require.NoError(t, baseline.Update(name, tool, leaks))
	b, err := baseline.Load(name)
	require.NoError(t, err)
	return b
}

func TestKnown(t *testing.T) {
	b := recorded(t, baseline.Vet, baseline.Leak{Function: "p.F.func1", Kind: "leak", Code: "x := p.Get()", Line: 10})
	leak := func(function, code string, line int) baseline.Leak {
		return baseline.Leak{Function: function, Kind: "leak", Code: code, Line: line}
	}
	assert.Equal(t, []bool{false, false, true, false}, b.Known(baseline.Vet, []baseline.Leak{
		leak("p.G", "x := p.Get()", 10),
		leak("p.F.func1", "y := q.Get()", 10),
		leak("p.F.func2", "x  :=\tp.Get() // moved and reformatted", 25),
		leak("p.F.func2", "x := p.Get()", 30), // a second, equal line is new
	}))
	assert.Equal(t, []bool{true}, b.Known(baseline.Vet, []baseline.Leak{leak("p.F.func1", "", 3)}), "without source")
	assert.Equal(t, []bool{false}, b.Known(baseline.Runtime, []baseline.Leak{leak("p.F.func1", "", 3)}))
}

func TestApplyHidesKnownLeaksAndWhatTheyHold(t *testing.T) {
	r := reporttest.Everything()
	got := recorded(t, baseline.Runtime, baseline.Leaks(r)...).Apply(r)
	assert.Empty(t, got.Sites)
	assert.Contains(t, got.Notes, "the baseline hides 61 references")
}

func TestApplyShowsWhatIsNew(t *testing.T) {
	site := func(count int64, caller string, likely bool) report.Site {
		s := reporttest.Site(report.Lost, count, "newBuffer", 10)
		s.Traces[0].Stack[1].Function, s.Likely = caller, likely
		return s
	}
	final := func(sites ...report.Site) report.Report {
		r := reporttest.Of(sites...)
		r.Final = true
		return r
	}
	b := recorded(t, baseline.Runtime, baseline.Leaks(final(site(2, "main.old", false)))...)
	assert.Zero(t, b.Apply(final(site(9, "main.old", false))).Count(), "the same bug, more often")
	assert.EqualValues(t, 1, b.Apply(final(site(2, "main.old", false), site(1, "main.older", false))).Count(), "a new caller")

	b = recorded(t, baseline.Runtime, baseline.Leaks(final(site(2, "main.old", true)))...)
	assert.EqualValues(t, 1, b.Apply(final(site(3, "main.old", true))).Count(), "a count's excess")
}

func TestUpdateKeepsTheOtherToolAndOtherFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	leaks := []baseline.Leak{{Function: "p.F", Kind: "leak"}}
	require.NoError(t, baseline.Update("known", baseline.Vet, leaks))
	require.NoError(t, baseline.Update("known", baseline.Runtime, nil))
	b, err := baseline.Load("known")
	require.NoError(t, err)
	assert.Equal(t, leaks, b.Leaks[baseline.Vet])

	require.NoError(t, os.WriteFile("main.go", []byte("package main"), 0o666))
	assert.ErrorContains(t, baseline.Update("main.go", baseline.Vet, leaks), "main.go is not a baseline")
}

func TestVersion1OpensHoweverItWasSaved(t *testing.T) {
	data, err := os.ReadFile("testdata/v1.json")
	require.NoError(t, err)
	name := filepath.Join(t.TempDir(), "known")
	for _, text := range []string{string(data), "\ufeff\r\n" + strings.ReplaceAll(string(data), "\n", "\r\n\r\n")} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
		b, err := baseline.Load(name)
		require.NoError(t, err)
		assert.Empty(t, b.Apply(reporttest.Of(reporttest.Site(report.Lost, 1, "process", 1))).Sites)
		assert.Len(t, b.Leaks[baseline.Vet], 1)
	}
}
