package live

import (
	"unsafe"
	"weak"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
	"github.com/refleak/refleak/internal/rt/report"
)

// What a sync.Once makes is a fixture only if the Once lasts. A request or a session may have one too, and
// then goes with it. So the list watches the first few that each call stack runs.

type watchedOnce struct {
	stack callstack.ID
	once  weak.Pointer[byte]
}

var onces struct {
	lock
	watched [1 << 10]watchedOnce
	size    int
}

// OnceBegins says that the sync.Once at that address is about to run its function.
//
//go:norace
func OnceBegins(once unsafe.Pointer, stack goruntime.Stack) {
	const perStack = 4
	goruntime.HideSync()
	id, known := callstack.Of(stack), 0
	onces.enter()
	for i := range onces.size {
		if onces.watched[i].stack == id {
			known++
		}
	}
	if known < perStack && onces.size < len(onces.watched) && goruntime.InHeap(once) {
		onces.watched[onces.size] = watchedOnce{id, weak.Make((*byte)(once))}
		onces.size++
	}
	onces.leave()
	goruntime.ShowSync()
}

// OnceHasGone reports whether a sync.Once that the line has run has since been collected.
func OnceHasGone(line report.Frame) (gone bool) {
	onces.read(func() {
		for _, w := range onces.watched[:onces.size] {
			gone = gone || w.once.Value() == nil && w.stack.Site() == line
		}
	})
	return gone
}
