package report

import (
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
)

// Processes returns the processes that r covers.
func Processes(r Report) []string {
	if r.Process != "" {
		return []string{r.Process}
	}
	return r.Merged
}

// ThisProcess returns the Process of reports made here: host, pid and, since
// containers repeat both, a random number.
func ThisProcess() string { return thisProcess() }

var thisProcess = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%s/%d/%016x", host, os.Getpid(), rand.Uint64())
})
