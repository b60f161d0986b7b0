package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// programs is a folder that holds lockd, lockload and refleak.
type programs string

func build(t *testing.T) programs {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	dir := t.TempDir()
	for _, args := range [][]string{{"-tags=refleak", "."}, {"../lockload", "github.com/refleak/refleak/cmd/refleak"}} {
		out, err := exec.Command("go", append([]string{"build", "-o", dir}, args...)...).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	return programs(dir)
}

// command returns one that is killed, at the latest, when the test ends.
func (p programs) command(t *testing.T, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), filepath.Join(string(p), name), args...)
	t.Cleanup(func() { _ = cmd.Wait() })
	return cmd
}

type daemon struct {
	*exec.Cmd
	address, url string
	logFile      string
}

func (d *daemon) log(t *testing.T) string {
	text, err := os.ReadFile(d.logFile)
	require.NoError(t, err)
	return string(text)
}

func (p programs) startDaemon(t *testing.T, settings string) *daemon {
	d := &daemon{Cmd: p.command(t, "lockd", "-listen=127.0.0.1:0", "-debug=127.0.0.1:0")}
	d.logFile = filepath.Join(t.TempDir(), "log")
	log, err := os.Create(d.logFile)
	require.NoError(t, err)
	defer log.Close()
	d.Env, d.Stderr = append(os.Environ(), "REFLEAK="+settings), log
	stdout, err := d.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, d.Start())
	_, err = fmt.Fscanf(bufio.NewReader(stdout), "locks on %s references on %s", &d.address, &d.url)
	require.NoError(t, err)
	d.address = strings.TrimSuffix(d.address, ",")
	return d
}

func (p programs) startLoad(t *testing.T, d *daemon, args ...string) {
	require.NoError(t, p.command(t, "lockload", append(args, "-server", d.address, "-duration=24h")...).Start())
}

type site struct {
	Function, Verdict string
	Count             int
	Traces            []struct{ Labels map[string]string }
}

// report runs refleak report on a URL, file or folder.
func (p programs) report(t *testing.T, source string) []site {
	var complaint strings.Builder
	cmd := p.command(t, "refleak", "report", "-format=json", source)
	cmd.Stderr = &complaint
	out, _ := cmd.Output() // findings make the status 1
	require.Contains(t, []int{0, 1}, cmd.ProcessState.ExitCode(), "%s: %s", source, &complaint)
	var report struct{ Sites []site }
	require.NoError(t, json.Unmarshal(out, &report))
	return report.Sites
}

func get(t *testing.T, url string) []byte {
	response, err := http.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s", body)
	return body
}

func (d *daemon) liveHeap(t *testing.T) int {
	url := strings.Replace(d.url, "/refleak", "/pprof/heap?gc=1&debug=1", 1)
	get(t, url) // it takes two collections to empty a sync.Pool
	match := regexp.MustCompile(`# HeapAlloc = (\d+)`).FindSubmatch(get(t, url))
	require.NotNil(t, match)
	bytes, err := strconv.Atoi(string(match[1]))
	require.NoError(t, err)
	return bytes
}
