package table

import (
	"time"

	"github.com/refleak/refleak/timers"
)

// sessionMemory is how long an idle session is remembered, and so how late a
// duplicate of its last request can still be told from a new one.
const sessionMemory = 5 * time.Minute

// A session remembers a caller's latest request. It outlives the lock's entry,
// so that a retry which arrives after the release does not acquire again.
type session struct {
	latest  Request
	claim   *claim // nil once latest has ended
	outcome outcome
	forget  *timers.Timer
}

type outcome int

const (
	undecided   outcome = iota
	interrupted         // its calls broke off while it waited; a retry may queue again
	released
	revoked // cancelled or expired
)

// session returns the session with that number, which it makes if need be.
func (t *Table) session(id uint64) *session {
	if s := t.sessions[id]; s != nil {
		return s
	}
	s := new(session)
	s.forget = t.timers.AfterFunc(sessionMemory, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.sessions[id] == s && s.claim == nil && s.forget.State() == timers.Fired {
			delete(t.sessions, id)
		}
	})
	t.sessions[id] = s
	return s
}

// admits reports whether r is yet to be served.
func (s *session) admits(r Request) bool {
	return r.Sequence > s.latest.Sequence || r == s.latest && s.outcome == interrupted
}

func (s *session) finish(how outcome) {
	s.claim, s.outcome = nil, how
	s.forget.Reset(sessionMemory)
}
