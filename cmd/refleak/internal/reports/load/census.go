package load

import (
	"fmt"
	"time"

	"github.com/refleak/refleak/internal/rt/report"
)

// A census finds the latest snapshot of each process.
type census struct {
	processes map[string]sighting
	latest    map[*source]bool
	// overtaken is set once a snapshot that had been the latest no longer is.
	// It cannot be taken out of a sum, so the sum must be made afresh.
	overtaken bool
}

type sighting struct {
	source *source
	time   time.Time
	merged bool
}

// admit reports whether r is the latest of its process so far.
func (c *census) admit(s *source, r report.Report) (bool, error) {
	if c.latest == nil {
		c.processes, c.latest = map[string]sighting{}, map[*source]bool{}
	}
	now := sighting{s, r.Time, r.Process == ""}
	for _, process := range report.Processes(r) {
		earlier, seen := c.processes[process]
		switch {
		case !seen || earlier.source == s:
		case earlier.merged || now.merged:
			return false, named(s.name, fmt.Errorf("covers a process that %s covers too, and one is a merge; together they would count it twice", earlier.source.name))
		case r.Time.After(earlier.time) || r.Time.Equal(earlier.time) && r.Final:
			delete(c.latest, earlier.source)
			c.overtaken = true
		default:
			return false, nil
		}
		c.processes[process] = now
	}
	c.latest[s] = true
	return true, nil
}

// bury leaves out the processes that have ended, and returns them. One whose
// latest snapshot the user named, and not only its folder, stays.
func (c *census) bury(ended []*life) (buried []*life) {
	for _, l := range ended {
		if s := c.processes[l.process].source; s.folder != "" {
			delete(c.latest, s)
			buried, c.overtaken = append(buried, l), true
		}
	}
	return buried
}
