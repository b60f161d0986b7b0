package htmlreport_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/testenv/testtool"
)

func TestInChromium(t *testing.T) {
	runChecks(t, testtool.Find(t, "chromium", "chromium-browser", "google-chrome"), func(profile string, server net.Addr) []string {
		args := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync")
		if os.Geteuid() == 0 {
			args = append(args, "--no-sandbox")
		}
		return append(args, "--user-data-dir="+profile, "--proxy-server="+server.String())
	})
}

func TestInFirefox(t *testing.T) {
	runChecks(t, testtool.Find(t, "firefox-esr", "firefox"), func(profile string, server net.Addr) []string {
		prefs, err := os.ReadFile("testdata/firefox.js")
		require.NoError(t, err)
		for _, scheme := range []string{"http", "ssl"} {
			prefs = fmt.Appendf(prefs, "user_pref('network.proxy.%s', '127.0.0.1');\nuser_pref('network.proxy.%[1]s_port', %d);\n", scheme, server.(*net.TCPAddr).Port)
		}
		require.NoError(t, os.WriteFile(filepath.Join(profile, "user.js"), prefs, 0o666))
		return []string{"--headless", "--no-remote", "--profile", profile}
	})
}

// runChecks starts a browser once. In it, testdata/checks.js works each page in
// a frame, and posts a line for each check. The server is also the browser's
// proxy, one that forwards nothing, so that no request leaves the machine.
func runChecks(t *testing.T, program string, arguments func(profile string, server net.Addr) []string) {
	t.Parallel()
	mux, results := site(t, files(t)), make(chan string, 1)
	mux.HandleFunc("POST /results", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		results <- string(body)
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	// The browser's children outlive it for a moment, which would fail t.TempDir's clean-up.
	profile, err := os.MkdirTemp("", "refleak-browser") //nolint:usetesting
	require.NoError(t, err)
	defer os.RemoveAll(profile)
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	browser := exec.CommandContext(ctx, program, append(arguments(profile, server.Listener.Addr()), server.URL+"/testdata/driver.html")...)
	browser.Env = append(os.Environ(), "HOME="+profile)
	browser.Cancel = func() error { return browser.Process.Signal(os.Interrupt) }
	browser.WaitDelay = 5 * time.Second
	require.NoError(t, browser.Start())
	defer func() {
		cancel()
		_ = browser.Wait() // it was interrupted
	}()

	select {
	case text := <-results:
		for line := range strings.Lines(text) {
			if !strings.HasPrefix(line, "ok ") {
				t.Error(line)
			}
		}
		assert.Greater(t, strings.Count(text, "ok "), 50, "too few checks ran")
		t.Log(strings.Count(text, "\n")+1, "checks")
	case <-ctx.Done():
		t.Fatal("the browser posted no results")
	}
}
