//go:build refleak_handoff

package probe

import (
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/handoff"
	"github.com/refleak/refleak/internal/rt/sanitizer"
	"github.com/refleak/refleak/internal/rt/verdict"
)

// startSanitizer does nothing without -sanitize. It must follow whatever reports at exit, since the last hook runs first.
func startSanitizer(quarantine int64) {
	if sanitizer.Start(quarantine, handoff.SendFinding) {
		verdict.AlsoReport(sanitizer.AddTo)
		goruntime.AtExit(func(bool) { sanitizer.Stop() })
	}
}
