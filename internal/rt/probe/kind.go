package probe

import (
	"sync/atomic"
)

// A Kind is one field, or one integer type, that holds counts. Instrumented
// packages declare a variable for each.
type Kind struct {
	// Type names what it counts for, where the object is out of sight.
	Type string
	// ZeroIsOne says that the value zero stands for one reference.
	ZeroIsOne bool
	// EndsAtOne says that the release that leaves one reference frees the object.
	EndsAtOne bool
	// FirstIsOptional says that an object starts at zero, and that its only owner may release it from there.
	FirstIsOptional bool
	// ReleasesEarly says that a method records its release as it begins, with Releasing.
	ReleasesEarly bool
	// Releases has the methods that give a reference up, spelled as (*T).Name.
	Releases []string

	// leaving is the count that was last seen being copied away.
	leaving atomic.Pointer[byte]
	// strays counts the objects that ended at an address where they had not begun.
	strays atomic.Int64
	// lastEnd is when an object last ended, once there are strays.
	lastEnd atomic.Int64
}
