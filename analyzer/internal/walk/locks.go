package walk

import (
	"github.com/refleak/refleak/internal/convention/naming"
)

// A reference in a field is safe to use, with no acquire, for as long as the lock beside the field is held:
//
//	db.mu.Lock()   // db is locked
//	v := db.cur    // v is guarded
//	db.mu.Unlock() // v is unguarded

// followLock accounts for a call, if it takes or drops a lock that is a field of some struct.
func (w *walker) followLock(st *state, call *invocation) {
	locks, unlocks := naming.Locker(call.callee.Name), naming.Unlocker(call.callee.Name)
	if !locks && !unlocks || !call.isMethod() || len(call.args) != 1 || call.instr != w.instr {
		return
	}
	object := call.args[0]
	if object.kind == part && !w.Program.Holds(call.signature().Recv().Type()) && len(object.children) == 0 {
		object = object.parent
	}
	if locks {
		st.flag(object, locked)
		return
	}
	st.unflag(object, locked)
	for _, field := range object.children {
		for _, v := range field.children {
			if r := st.refs[v]; r.has(guarded) {
				st.unflag(v, guarded)
				st.flag(v, when(st.cells[field] == nil && r.count == 0, unguarded))
				st.annotate(v, func(n *notes) { n.unlocked = call.pos() })
			}
		}
	}
}

// guard notes whether v, which was just read from addr, was read under its struct's lock.
func (st *state) guard(addr, v *sym) {
	if v.counted != nil && v.parent == addr && addr.kind == part {
		st.unflag(v, unguarded)
		st.flag(v, when(st.refs[addr.parent].has(locked), guarded))
	}
}
