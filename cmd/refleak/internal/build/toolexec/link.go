package toolexec

import (
	"os"
	"slices"
)

// link links a program with the private tracker at hand.
func (t tool) link() (int, error) {
	t, err := t.withArchives(t.plan.Archives)
	if err != nil {
		return 0, err
	}
	// The hand-off at exit needs hooks that the runtime does not export.
	t.args = slices.Insert(t.args, len(t.args)-1, "-checklinkname=0")
	// The linker frees little: not collecting costs a tenth more memory, and saves as much time.
	if os.Getenv("GOGC") == "" {
		t.env = []string{"GOGC=off"}
	}
	return t.run()
}
