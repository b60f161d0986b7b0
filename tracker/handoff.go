//go:build refleak && refleak_handoff

package tracker

import "github.com/refleak/refleak/internal/handoff"

func init() { handoff.AtExit(func() {}, func(*handoff.Message) {}) }
