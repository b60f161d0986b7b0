package naming

import "strings"

var (
	repeatable = wordSet("close stop shutdown cancel rollback abort discard")
	opening    = wordSet("new open create dial listen accept begin query prepare")
)

// Repeatable reports whether calling a release of this name again is, by Go's custom, no fault: Close, Rollback.
func Repeatable(name string) bool { return repeatable[strings.ToLower(name)] }

// Opener reports whether a function of this name is likely to return something new that must be closed.
func Opener(name string) bool { return opening[strings.ToLower(firstWord(name))] }
