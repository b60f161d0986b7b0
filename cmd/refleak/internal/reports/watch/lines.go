package watch

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/refleak/refleak/internal/rt/report"
)

// Lines is the view for a pipe or a log: for each poll a plain line that sums
// it up, and one for each site that changed.
func Lines(w io.Writer) View { return &lines{out: bufio.NewWriter(w)} }

type lines struct {
	out     *bufio.Writer
	remarks []string
}

func (l *lines) show(s *state) error {
	say := func(text string) { fmt.Fprintln(l.out, s.polled.Format(time.TimeOnly), text) }
	if s.err != nil {
		say("waiting for the service: " + s.err.Error())
		return l.out.Flush()
	}
	if s.restarted {
		say("the service restarted")
		l.remarks = nil
	}
	// Each remark is made once, but for a headline that announces them.
	headline, remarks := s.headline(), s.remarks(report.Text{})
	say(headline)
	for _, remark := range remarks {
		if strings.HasSuffix(headline, ":") || !slices.Contains(l.remarks, remark) {
			say("  " + remark)
		}
	}
	l.remarks = remarks
	for _, r := range s.rows {
		if !r.changed {
			continue
		}
		count := report.Number(r.Count)
		if n := len(r.trend); n > 1 {
			count += " (" + report.Signed(r.Count-r.trend[n-2]) + ")"
		}
		say(fmt.Sprintf("  %s: %s × %s", r.Breakdown(), count, r.Total))
	}
	return l.out.Flush()
}

func (*lines) close(*state) {}
