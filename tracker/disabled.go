//go:build !refleak

package tracker

import (
	"context"
	"io"
)

// Enabled reports whether the program was built with -tags refleak.
const Enabled = false

func liveCount() int { return -1 }
func takeSnapshot() Report {
	return Report{Notes: []string{"tracking is off; build with -tags refleak"}}
}
func check() error                   { return ErrDisabled }
func waitIdle(context.Context) error { return ErrDisabled }
func writeProfile(io.Writer) error   { return ErrDisabled }
func configure(string) error         { return ErrDisabled }
func onLeak(func(Report))            {}
