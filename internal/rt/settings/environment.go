package settings

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
)

const variable = "REFLEAK"

// linkedBeside is set by the linker if the program has a second tracker, of another version.
var linkedBeside string

// FromEnvironment returns the settings of $REFLEAK. The first call applies them, or ends the program if one is wrong.
var FromEnvironment = sync.OnceValue(func() Settings {
	text := os.Getenv(variable)
	s, err := Default().With(text)
	if err != nil {
		what := "invalid value in"
		if err.Unknown {
			what = "unknown setting"
		}
		fmt.Fprintln(os.Stderr, "refleak: $REFLEAK:", what, err)
		os.Exit(2)
	}
	s.Apply()
	if s.Listen != "" && linkedBeside != "" { // the other would refuse the setting, or want the address too
		isListen := func(item string) bool { return strings.HasPrefix(strings.TrimSpace(item), "listen") }
		_ = os.Setenv(variable, strings.Join(slices.DeleteFunc(strings.Split(text, ","), isListen), ",")) // it was a valid value
	}
	return s
})

// AsksForService reports whether $REFLEAK has a setting that only the periodic check or the listener acts on.
func AsksForService() bool {
	s, err := Settings{}.With(os.Getenv(variable))
	return err == nil && (s.Interval > 0 || s.Out != "" || s.Listen != "")
}
