package metrics_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/rt/format/metrics"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/testenv/reporttest"
	"github.com/refleak/refleak/internal/testenv/testtool"
)

func text(t *testing.T, e *metrics.Exporter, r report.Report) string {
	var b strings.Builder
	require.NoError(t, e.Write(&b, r))
	return b.String()
}

func TestSeriesAreBoundedOverTime(t *testing.T) {
	var e metrics.Exporter
	var last string
	for i := range 300 {
		s := reporttest.Site(report.Lost, 2, "f", 1)
		s.Type = fmt.Sprint("T", i)
		last = text(t, &e, reporttest.Of(s))
	}
	assert.Equal(t, 101*5, strings.Count(last, "refleak_live_references{"))
	assert.Contains(t, last, `refleak_live_references{type="(other)",verdict="lost"} 2`)
	assert.Contains(t, last, `refleak_live_references{type="T0",verdict="lost"} 0`)
}

const awkwardType = "a\"} 1\nforged{x=\"\\\xff"

func TestPromtoolAcceptsTheMetrics(t *testing.T) {
	check := exec.Command(testtool.Find(t, "promtool"), "check", "metrics")
	check.Stdin = strings.NewReader(text(t, new(metrics.Exporter), reporttest.Hostile(awkwardType)))
	out, err := check.CombinedOutput()
	assert.NoError(t, err, "%s", out)
}

var listening = regexp.MustCompile(`"Listening on".* address=(127\.0\.0\.1:\d+)\s`)

func TestPrometheusFiresTheDocumentedAlerts(t *testing.T) {
	prometheus := testtool.Find(t, "prometheus")
	r := reporttest.Of(slices.Concat(reporttest.Everything().Sites, reporttest.Hostile(awkwardType).Sites)...)
	r.Unchecked = []string{"a type"}
	var e metrics.Exporter
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", metrics.ContentType)
		assert.NoError(t, e.Write(w, r))
	}))
	defer service.Close()

	dir := t.TempDir()
	rules, err := filepath.Abs("../../../../docs/alerts.yml")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"), fmt.Appendf(nil, `
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs: [{job_name: app, static_configs: [{targets: [%q]}]}]
`, rules, service.Listener.Addr()), 0o666))
	log, err := os.Create(filepath.Join(dir, "log"))
	require.NoError(t, err)
	defer log.Close()
	server := exec.CommandContext(t.Context(), prometheus, "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0")
	server.Dir, server.Stderr = dir, log
	require.NoError(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the context has killed it

	require.EventuallyWithT(t, func(t *assert.CollectT) {
		logged, err := os.ReadFile(log.Name())
		require.NoError(t, err)
		address := listening.FindSubmatch(logged)
		require.NotNil(t, address, "%s", logged)
		response, err := http.Get("http://" + string(address[1]) + "/api/v1/alerts")
		require.NoError(t, err)
		defer response.Body.Close()
		var answer struct {
			Data struct {
				Alerts []struct {
					State       string
					Annotations struct{ Summary string }
				}
			}
		}
		require.NoError(t, json.NewDecoder(response.Body).Decode(&answer))
		var got []string
		for _, a := range answer.Data.Alerts {
			got = append(got, a.State+": "+a.Annotations.Summary)
		}
		assert.ElementsMatch(t, []string{
			"firing: 4 references to *main.Buffer can never be released",
			"firing: 2 references to *main.Buffer can never be released",
			"firing: 1 references to " + report.Printable(awkwardType) + " can never be released",
			"pending: Old references to *main.Buffer keep piling up",
			"firing: " + service.Listener.Addr().String() + " has findings of the kind overreleased",
			"pending: Not everything in " + service.Listener.Addr().String() + " is checked; see its report",
		}, got)
	}, 2*time.Minute, 200*time.Millisecond)
}
