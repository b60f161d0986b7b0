package output

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestProgressShowsOnlyLongWorkOnATerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pipe, terminal strings.Builder
		piped, shown := NewProgress(&pipe, "reading"), NewProgress(&terminal, "reading")
		shown.w = &terminal
		shown.Set(1, 3)
		shown.Clear()
		assert.Empty(t, terminal.String())

		time.Sleep(time.Second)
		for _, bar := range []*Progress{piped, shown} {
			bar.Set(2, 3)
			bar.Set(3, 3) // too soon after the last
			bar.Clear()
		}
		assert.Empty(t, pipe.String())
		assert.Equal(t, "\rreading "+strings.Repeat("█", 20)+strings.Repeat("░", 10)+" 2/3\x1b[K\r\x1b[K", terminal.String())
	})
}
