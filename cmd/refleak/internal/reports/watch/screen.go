package watch

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/refleak/refleak/internal/rt/report"
)

// The alternate screen, without a cursor, and with long lines cut, not wrapped.
const (
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l"
	leaveScreen = "\x1b[?7h\x1b[?25h\x1b[?1049l"
	home        = "\x1b[H"
	clearLine   = "\x1b[K"
	clearBelow  = "\x1b[J"
)

// Screen is the view for a terminal: a table that is redrawn in place, and
// stays behind at the end.
func Screen(terminal *os.File, color bool) View {
	return &screen{terminal: terminal, Text: report.Text{Color: color}}
}

type screen struct {
	report.Text
	terminal *os.File
	entered  bool
}

func (v *screen) show(s *state) error {
	start := home
	if !v.entered {
		start, v.entered = enterScreen+home, true
	}
	_, err := v.terminal.WriteString(start + strings.Join(v.table(s, v.height()), clearLine+"\n") + clearBelow)
	return err
}

func (v *screen) close(s *state) {
	if v.entered {
		fmt.Fprintln(v.terminal, leaveScreen+strings.Join(v.table(s, v.height()-2), "\n"))
	}
}

func (v *screen) height() int {
	if _, height, err := term.GetSize(int(v.terminal.Fd())); err == nil && height > 0 {
		return height
	}
	return 24
}

func (v *screen) table(s *state, height int) []string {
	status := "polled at " + s.polled.Format(time.TimeOnly)
	if s.restarts > 0 {
		status += ", " + report.Plural(s.restarts, "restart")
	}
	status = v.Paint(report.Faint, status)
	if s.err != nil {
		status += v.Paint(report.Yellow, "  waiting for the service: ") + s.err.Error()
	}
	lines := slices.Concat([]string{v.Paint(report.Bold, "refleak: "+s.headline())}, s.remarks(v.Text), []string{status})
	shown := min(len(s.rows), max(height-len(lines)-3, 1))
	width := len("VERDICT")
	for _, r := range s.rows[:shown] {
		width = max(width, len(r.Breakdown()))
	}
	lines = append(lines, "", v.Paint(report.Faint, fmt.Sprintf("%-*s %9s %8s  %*s  %s", width, "VERDICT", "LIVE", "CHANGE", trendLength/2, "TREND", "SITE")))
	for _, r := range s.rows[:shown] {
		style := report.Cyan
		if r.Leaked > 0 {
			style = report.Red
		}
		lines = append(lines, fmt.Sprintf("%s %9s %8s  %s  %s",
			v.Paint(style, fmt.Sprintf("%-*s", width, r.Breakdown())), report.Number(r.Count), report.Signed(r.growth()),
			v.Paint(style, fmt.Sprintf("%*s", trendLength/2, sparkline(r.trend))),
			report.Printable(r.Place()+"  "+r.Type+"  "+report.ShortFunction(r.Function))))
	}
	if shown < len(s.rows) {
		lines = append(lines, v.Paint(report.Faint, "... "+report.Plural(len(s.rows)-shown, "more site")))
	}
	return lines
}

// sparkline draws every other count, ending with the last.
func sparkline(counts []int64) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	low, high := slices.Min(counts), slices.Max(counts)
	var line []rune
	for i := (len(counts) - 1) % 2; i < len(counts); i += 2 {
		level := (float64(counts[i]) - float64(low)) / max(float64(high)-float64(low), 1)
		line = append(line, bars[int(level*float64(len(bars)-1))])
	}
	return string(line)
}
