//go:build refleak_handoff

package probe

import (
	"fmt"
	"os"

	"github.com/refleak/refleak/internal/rt/handoff"
	"github.com/refleak/refleak/internal/rt/settings"
)

// Instrumented packages import this one, so this runs before their first count is made.
func init() {
	s, err := settings.Default().With(os.Getenv("REFLEAK"))
	if err != nil {
		fmt.Fprintln(os.Stderr, "refleak: $REFLEAK:", err)
		os.Exit(2)
	}
	s.Apply()
	handoff.AtExit(finalMessage)
}
