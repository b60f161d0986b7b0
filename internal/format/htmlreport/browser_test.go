package htmlreport_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/format/htmlreport"
	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/testenv/reporttest"
	"github.com/refleak/refleak/internal/testenv/testtool"
)

const markup = `</script></pre></title><!--<img id=injected src=/injected>`

func page(t *testing.T, r report.Report, timeline *htmlreport.Timeline) []byte {
	var b bytes.Buffer
	require.NoError(t, htmlreport.Write(&b, r, timeline))
	return b.Bytes()
}

func TestMarkupStaysText(t *testing.T) {
	assert.NotContains(t, string(page(t, reporttest.Hostile(markup), nil)), "<img")
}

func TestReadableWithoutScripts(t *testing.T) {
	assert.Contains(t, string(page(t, reporttest.Everything(), nil)), "lost: 4 × *main.Buffer at main.go:12")
	assert.Contains(t, string(page(t, reporttest.Large(300, 1), nil)), "These are the first 200 sites")
}

func pages(t *testing.T) map[string][]byte {
	var timeline htmlreport.Timeline
	earlier := reporttest.Of(reporttest.Site(report.Growing, 10, "remember", 80))
	earlier.Time = earlier.Time.Add(-time.Hour)
	timeline.Add(earlier)
	timeline.Add(reporttest.Everything())
	withSource := reporttest.Site(report.Lost, 1, "f", 1)
	withSource.File = "browser_test.go"
	return map[string][]byte{
		"everything": page(t, reporttest.Everything(), &timeline),
		"source":     page(t, reporttest.Of(withSource), nil),
		"hostile":    page(t, reporttest.Hostile(markup), nil),
		"clean":      page(t, reporttest.Of(), nil),
		"untracked":  page(t, report.Report{}, nil),
		"large":      page(t, reporttest.Large(100_000, 1), nil),
	}
}

// TestInChromium has testdata/driver.html work each page in a frame, and post
// a line for each of its checks.
func TestInChromium(t *testing.T) {
	chromium := testtool.Find(t, "chromium", "chromium-browser", "google-chrome")
	pages, results := pages(t), make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch name := r.URL.Path[1:]; {
		case name == "":
			http.ServeFile(w, r, "testdata/driver.html")
		case name == "results":
			body, _ := io.ReadAll(r.Body)
			results <- string(body)
		case pages[name] != nil:
			_, _ = w.Write(pages[name])
		default:
			t.Errorf("a page asked for %s", r.URL)
		}
	}))
	defer server.Close()

	// The browser's children outlive it for a moment, which would fail t.TempDir's clean-up.
	profile, err := os.MkdirTemp("", "refleak-chromium") //nolint:usetesting
	require.NoError(t, err)
	defer os.RemoveAll(profile)
	args := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync")
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	browser := exec.CommandContext(ctx, chromium, append(args, "--user-data-dir="+profile, server.URL)...)
	browser.Cancel = func() error { return browser.Process.Signal(os.Interrupt) }
	browser.WaitDelay = 5 * time.Second
	require.NoError(t, browser.Start())
	defer func() {
		cancel()
		_ = browser.Wait() // it was interrupted
	}()

	select {
	case text := <-results:
		t.Log(text)
		assert.NotContains(t, text, "FAIL")
		assert.Contains(t, text, fmt.Sprint(len(pages), " pages checked"))
	case <-ctx.Done():
		t.Fatal("the browser posted no results")
	}
}
