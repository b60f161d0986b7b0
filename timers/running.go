package timers

import (
	"maps"
	"slices"
)

// running is the multiset of a shard's timers whose callbacks have begun and
// not ended. It has more than one member only with an executor or several pollers.
type running struct {
	one     *Timer
	others  map[*Timer]int
	waiters map[*Timer]chan struct{}
}

func (r *running) add(t *Timer) {
	if r.one == nil {
		r.one = t
		return
	}
	if r.others == nil {
		r.others = make(map[*Timer]int)
	}
	r.others[t]++
}

func (r *running) has(t *Timer) bool {
	return r.one == t || r.others[t] > 0
}

func (r *running) all() []*Timer {
	all := slices.Collect(maps.Keys(r.others))
	if r.one != nil {
		all = append(all, r.one)
	}
	return all
}

// remove ends one run of t, and reports whether anyone was waiting for t.
func (r *running) remove(t *Timer) (awaited bool) {
	switch {
	case r.one == t:
		r.one = nil
	case r.others[t] > 1:
		r.others[t]--
	default:
		delete(r.others, t)
	}
	if len(r.waiters) == 0 {
		return false
	}
	returned, awaited := r.waiters[t]
	if awaited && !r.has(t) {
		close(returned)
		delete(r.waiters, t)
	}
	return awaited
}

// await returns a channel that is closed once t is not running, or nil if it is not running now.
func (r *running) await(t *Timer) <-chan struct{} {
	if !r.has(t) {
		return nil
	}
	if r.waiters == nil {
		r.waiters = make(map[*Timer]chan struct{})
	}
	if r.waiters[t] == nil {
		r.waiters[t] = make(chan struct{})
	}
	return r.waiters[t]
}
