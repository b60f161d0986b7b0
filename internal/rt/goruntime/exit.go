//go:build refleak_handoff

package goruntime

import _ "unsafe" // for linkname

// The linker allows these names only with -checklinkname=0, which refleak run
// and refleak test pass. Their end-to-end tests are the tests of this file.

type exitHook struct {
	run          func()
	runOnFailure bool
}

//go:linkname addExitHook internal/runtime/exithook.Add
func addExitHook(exitHook)

// AtExit runs f when main returns or os.Exit is called, but not after a crash.
func AtExit(f func()) { addExitHook(exitHook{f, true}) }
