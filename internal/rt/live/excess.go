package live

import (
	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/goruntime"
)

// An Excess is the releases too many that one call stack made. A panic, which
// refcnt gives, would change what a program with counts of its own does.
type Excess struct {
	Stack callstack.ID
	Count int64
	// Excused counts those of them that a test provoked.
	Excused int64
	// History is that of the first object. It has no changes if that life is forgotten.
	History History

	next *Excess
}

var excesses struct {
	lock
	first *Excess
}

// overreleased records a release too many. The record at the address, if any, has ended.
//
//go:norace
func (g *Guard) overreleased(r *record) {
	if g.field.FirstIsOptional || g.takeWiped(r) {
		return
	}
	excesses.enter()
	if e := addExcess(g.stack); e.Count == 1 {
		if r != nil && r.class.field == g.field {
			r.describe(&e.History)
		} else {
			e.History.Type, e.History.Field = classOf(g.field, g.owner, g.number).name, g.field.Field
		}
	}
	excesses.leave()
}

// takeWiped reports whether a release at zero may be that of a reference which a store has wiped, and strikes that off.
//
//go:norace
func (g *Guard) takeWiped(r *record) bool {
	switch {
	case r == nil && g.field.wiped.Load() > 0: // the object's record has been forgotten
	case r != nil && r.extra().wiped > 0:
		r.rare.wiped--
	default:
		return false
	}
	g.field.wiped.Add(-1)
	return true
}

// addExcess counts one more for the stack. The caller holds the lock, and fills in the history of the first.
//
//go:norace
func addExcess(stack callstack.ID) *Excess {
	e := excesses.first
	for e != nil && e.Stack != stack {
		e = e.next
	}
	if e == nil {
		e = &Excess{Stack: stack, next: excesses.first}
		excesses.first = e
	}
	e.Count++
	return e
}

// Excesses returns the releases too many so far.
func Excesses() (all []Excess) {
	goruntime.HideSync()
	noteRefusedFrees()
	goruntime.ShowSync()
	excesses.read(func() {
		for e := excesses.first; e != nil; e = e.next {
			all = append(all, *e)
			all[len(all)-1].History.Type = asWritten(e.History.Type)
		}
	})
	return all
}

// Excuse says that one release too many from the stack was made on purpose.
func Excuse(stack callstack.ID) {
	excesses.read(func() {
		for e := excesses.first; e != nil; e = e.next {
			if e.Stack == stack && e.Excused < e.Count {
				e.Excused++
			}
		}
	})
}

// AnyExcess reports whether there has been a release too many. Unlike
// the readers, it does not order the caller after other goroutines.
//
//go:norace
func AnyExcess() bool {
	goruntime.HideSync()
	excesses.enter()
	found := excesses.first != nil
	excesses.leave()
	goruntime.ShowSync()
	return found
}
