package report

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"time"
)

// Processes returns the processes that r covers.
func Processes(r Report) []string {
	if r.Process != "" {
		return []string{r.Process}
	}
	return r.Merged
}

// Host returns the name of the machine that r's process ran on.
func Host(r Report) string {
	host, _, _ := strings.Cut(r.Process, "/")
	return host
}

// Freshness says how old the verdicts of a running process are, or nothing if that is unknown.
func Freshness(r Report) string {
	switch {
	case r.Final || r.Checked.IsZero() && r.Started.IsZero():
		return ""
	case r.Checked.IsZero():
		return "no check has run yet, so a lost reference still shows as held"
	case r.Time.Sub(r.Checked) < time.Second:
		return "the verdicts are from a check at the time of this report"
	}
	return "the verdicts are from a check " + Age(r.Time.Sub(r.Checked)) + " before this report; a reference lost since then shows as held"
}

// ThisStart returns the Started of reports made here.
func ThisStart() time.Time { return thisStart }

var thisStart = time.Now()

// ThisProcess returns the Process of reports made here: host, pid and, since
// containers repeat both, a random number.
func ThisProcess() string { return thisProcess() }

var thisProcess = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s/%d/%016x", host, os.Getpid(), rand.Uint64())
})
