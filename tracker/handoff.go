//go:build refleak && refleak_handoff

package tracker

import "github.com/refleak/refleak/internal/rt/handoff"

func init() { handoff.Start(false) }
