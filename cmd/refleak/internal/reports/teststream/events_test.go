package teststream

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/rt/report"
)

const passing = `{"Action":"run","Package":"p","Test":"TestA"}
{"Action":"pass","Package":"p","Test":"TestA/sub"}
{"Action":"output","Package":"p","Test":"TestA","Output":"--- PASS: TestA (0.00s)\n"}
{"Action":"pass","Package":"p","Test":"TestA","Elapsed":0}
not an event
{"Action":"pass","Package":"p","Test":"TestB","Elapsed":0}
{"Action":"output","Package":"p","Output":"PASS\n"}
{"Action":"output","Package":"p","Output":"ok  \tp\t0.1s\n"}
{"Action":"pass","Package":"p","Elapsed":0.1}
`

// feed writes text in pieces that split its lines.
func feed(t *testing.T, s Stream, text string) {
	t.Helper()
	for i := 0; i < len(text); i += 7 {
		_, err := s.Write([]byte(text[i:min(i+7, len(text))]))
		require.NoError(t, err)
	}
}

func summary(out string) (events []string) {
	for line := range strings.Lines(out) {
		var e event
		if json.Unmarshal([]byte(line), &e) == nil {
			events = append(events, strings.Join(strings.Fields(e.Action+" "+e.Test+" "+e.Output), " "))
		}
	}
	return events
}

func leakIn(test string) report.Report {
	site := report.Site{Frame: report.Frame{Function: "p.open", File: "/src/p.go", Line: 7}, Type: "*p.T", Verdict: report.Lost, Count: 2,
		Traces: []report.Trace{{Count: 2, Package: "p", Test: test}}}
	return report.Report{Final: true, Sites: []report.Site{site}}
}

func TestAClearPackageGoesOutUnchangedWhenItEnds(t *testing.T) {
	var out strings.Builder
	feed(t, New(&out, true, func(string) bool { return true }), passing)
	assert.ElementsMatch(t, strings.Split(passing, "\n"), strings.Split(out.String(), "\n"))
}

func TestFindingsFailTheirTestAndPackage(t *testing.T) {
	const finding = "p.go:7: refleak: lost: 2 × *p.T in p.open"
	for test, want := range map[string][]string{
		"TestA": {"output TestA " + finding, "output TestA --- FAIL: TestA (0.00s)", "fail TestA", "pass TestB", "output FAIL", "output FAIL p 0.1s", "fail"},
		"":      {"output TestA --- PASS: TestA (0.00s)", "pass TestA", "pass TestB", "output " + finding, "output FAIL", "output FAIL p 0.1s", "fail"},
	} {
		var out strings.Builder
		s := New(&out, true, func(string) bool { return false })
		feed(t, s, passing)
		require.Equal(t, []string{"run TestA", "pass TestA/sub"}, summary(out.String()))
		out.Reset()
		require.NoError(t, s.Finish(leakIn(test)))
		assert.Equal(t, want, summary(out.String()))
	}
}

func TestWithoutFindingsNothingIsLost(t *testing.T) {
	var out strings.Builder
	s := New(&out, true, func(string) bool { return false })
	feed(t, s, passing+"cut sho")
	require.NoError(t, s.Finish(report.Report{}))
	assert.ElementsMatch(t, strings.Split(passing+"cut sho", "\n"), strings.Split(out.String(), "\n"))
}
