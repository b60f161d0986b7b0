//go:build refleak && refleak_handoff

package tracker

import (
	"github.com/refleak/refleak/internal/rt/handoff"
	"github.com/refleak/refleak/internal/rt/verdict"
)

func init() {
	handoff.AtExit(func() handoff.Message { return handoff.Message{Report: new(verdict.Final(nil))} })
}
