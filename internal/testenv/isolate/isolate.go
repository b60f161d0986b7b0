// Package isolate runs a test in a process of its own. The live list belongs
// to the process, and a lost reference stays in it for good.
package isolate

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const marker = "REFLEAK_ISOLATED_TEST"

// Child reports whether this process was started to run t.
func Child(t *testing.T) bool { return os.Getenv(marker) == t.Name() }

// Output runs t in a new process, with env added, and returns what it printed.
func Output(t *testing.T, env ...string) (string, error) {
	parts := strings.Split(t.Name(), "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	limit := time.Duration(0)
	if deadline, ok := t.Deadline(); ok {
		limit = time.Until(deadline) * 9 / 10 // so that a hang shows the child's stacks
	}
	// REFLEAK_EXEC names the emulator, if any, that go test -exec was given.
	args := append(strings.Fields(os.Getenv("REFLEAK_EXEC")), os.Args[0], "-test.v", "-test.timeout="+limit.String(), "-test.parallel=64", "-test.run="+strings.Join(parts, "/"))
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Env = append(os.Environ(), marker+"="+t.Name(), "REFLEAK=interval=0", "GORACE=atexit_sleep_ms=0")
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// Run runs body in a new process, in which the periodic check is off unless env says otherwise.
func Run(t *testing.T, body func(), env ...string) {
	t.Helper()
	if Child(t) {
		body()
		return
	}
	out, err := Output(t, env...)
	require.NoError(t, err, out)
	require.Contains(t, out, "--- PASS: "+t.Name())
}
