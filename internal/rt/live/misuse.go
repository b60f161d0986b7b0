package live

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/counter"
	"github.com/refleak/refleak/internal/rt/goruntime"
)

var (
	logMisuse atomic.Bool
	logged    sync.Map // of the offenders' callstack.ID
)

// SetLogMisuse chooses between logging a use after Put and panicking.
func SetLogMisuse(on bool) { logMisuse.Store(on) }

// misused deals with a call of method on a handle that has been put. If it
// returns at all, it returns false.
func (r *Ref) misused(method string) bool {
	here := callstack.Current()
	goruntime.Observe()
	put := callstack.ID(r.place)

	what, offence := method+" after Put", "used by "+method
	if method == "Put" {
		what, offence = "second Put", "put again"
	}
	what = fmt.Sprintf("refleak: %s of a reference to %s", what, r.object.typeName())
	if !logMisuse.Load() {
		panic(counter.Fault(what + describe("taken", r.taken) + describe("put", put) + describe(offence, here)))
	}
	if _, seen := logged.LoadOrStore(here, true); !seen {
		slog.Error(what, "at", here.Site().Place(), "function", here.Site().Function,
			"taken", r.taken.Site().Place(), "put", put.Site().Place())
	}
	return false
}

// CountFault adds the history of the count at address to a fault, where it is known.
func CountFault(fault counter.Fault, address unsafe.Pointer) error {
	history := CountHistory(address)
	if history == nil {
		return fault
	}
	var text strings.Builder
	for _, c := range history.Changes {
		text.WriteString(describe(fmt.Sprintf("%+d", c.Delta), c.Stack))
	}
	if history.Dropped > 0 {
		fmt.Fprintf(&text, "\n  and %d more changes, which were not kept", history.Dropped)
	}
	here := callstack.Current()
	return fmt.Errorf("%w%s\nthe %s's count so far:%s", fault, describe("this call", here), history.Type, &text)
}

// describe shows a place, with a few callers in case it is in a helper.
func describe(event string, stack callstack.ID) string {
	const callers = 3
	frames := stack.Frames()
	text := fmt.Sprintf("\n  %s at %s in %s", event, frames[0].Place(), frames[0].Function)
	for _, f := range frames[1:min(len(frames), 1+callers)] {
		text += fmt.Sprintf("\n      from %s in %s", f.Place(), f.Function)
	}
	return text
}
