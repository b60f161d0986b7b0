//go:build refleak && refleak_handoff

package tracker

import (
	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/handoff"
)

// A command of this same version compiles the library against its own copy of the tracker, which reports by itself.
func init() {
	if !callstack.IsPrivate() {
		handoff.Start(false)
	}
}
