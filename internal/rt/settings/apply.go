package settings

import (
	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/live"
	"github.com/refleak/refleak/internal/rt/verdict"
)

// Apply puts into force the settings that concern recording and reports. The
// others are the periodic check's.
func (s Settings) Apply() {
	callstack.SetDepth(s.Depth)
	live.SetSampleRate(s.Sample)
	live.SetLogMisuse(s.LogMisuse)
	verdict.SetIgnore(s.Ignore)
}
