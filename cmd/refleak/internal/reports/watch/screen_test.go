package watch

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refleak/refleak/internal/rt/report"
	"github.com/refleak/refleak/internal/testenv/reporttest"
)

func TestScreenShowsTrendsAndRestoresTheTerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		terminal, err := os.Create(filepath.Join(t.TempDir(), "terminal"))
		require.NoError(t, err)
		defer terminal.Close()
		ctx, cancel := context.WithTimeout(t.Context(), 6500*time.Millisecond)
		defer cancel()
		var polls int64
		_, err = Watch{Interval: time.Second, View: Screen(terminal, false), Fetch: func(context.Context) (report.Report, error) {
			polls++
			sites := []report.Site{reporttest.Site(report.Held, 10*polls, "grows\x1b[2J", 1)}
			for line := range 50 {
				sites = append(sites, reporttest.Site(report.Held, 500, "steady", line))
			}
			return reporttest.Of(sites...), nil
		}}.Run(ctx)
		require.NoError(t, err)

		data, err := os.ReadFile(terminal.Name())
		require.NoError(t, err)
		live, left, restored := strings.Cut(string(data), leaveScreen)
		require.True(t, restored)
		frames := strings.Split(live, home)
		assert.Len(t, frames, 1+7)
		assert.Equal(t, 24-1, strings.Count(frames[7], "\n"), "a frame fills the screen and does not scroll")
		assert.Regexp(t, `SITE\nheld +70 +\+60 +▁▃▅█  main.go:1 .*grows\\x1b`, left)
	})
}
