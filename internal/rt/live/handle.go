package live

import (
	"unsafe"

	"github.com/refleak/refleak/internal/rt/callstack"
	"github.com/refleak/refleak/internal/rt/counter"
	"github.com/refleak/refleak/internal/rt/goruntime"
)

// An Object is the part of a shared value that does not depend on its type.
type Object struct {
	Count counter.Word
	// contents points to a struct whose first field is the value. The tag keeps
	// the search for children from following a weak reference.
	contents any `refleak:"-"`
	bytes    int64
}

// unsampled, as an Object's bytes, marks one that sampling passed over.
const unsampled = -1

// A Ref is the token of one reference: a handle points to it, so it stays
// reachable for exactly as long as a copy of the handle does. Tokens are never
// reused, or a stale handle would keep someone else's alive.
type Ref struct {
	object *Object
	page   *page        // nil once put
	taken  callstack.ID // zero if untracked: such a token serves many handles
	// place is the index in page while live, and then the stack of the Put.
	place uint32
}

// New starts o's count, and returns its first reference.
//
//go:norace
//go:noinline
func New(o *Object, contents any, bytes int64) *Ref {
	o.Count.Start()
	o.contents, o.bytes = contents, bytes
	goruntime.HideSync()
	tracked := sampled()
	goruntime.ShowSync()
	if !tracked {
		o.bytes = unsampled
		return &Ref{object: o}
	}
	return o.list(goruntime.CurrentStack(goruntime.UpTo(callstack.Depth())))
}

// Adopt returns a token for a reference that has already been counted.
//
//go:norace
//go:noinline
func (o *Object) Adopt() *Ref {
	if o.bytes == unsampled && !trackingAll() {
		return &Ref{object: o}
	}
	return o.list(goruntime.CurrentStack(goruntime.UpTo(callstack.Depth())))
}

// list returns a new token, entered in the list.
//
//go:norace
func (o *Object) list(stack goruntime.Stack) *Ref {
	goruntime.HideSync()
	changing()
	r := &Ref{object: o, taken: callstack.Of(stack)}
	labels, born := goruntime.CurrentLabels(), now()
	s := &handleShards[uint(goruntime.Processor())%uint(len(handleShards))]
	s.enter()
	if !s.hasRoom() {
		s.grow()
	}
	r.page, r.place = s.claim()
	e := &r.page.entries[r.place%64]
	e.ref, e.labels, e.born = r, labels, born
	s.leave()
	goruntime.ShowSync()
	return r
}

// Object returns what r refers to, whether or not r has been put.
//
//go:norace
func (r *Ref) Object() *Object { return r.object }

// Get counts and returns a new reference to r's object. Nil gives nil.
//
//go:norace
//go:noinline
func (r *Ref) Get() *Ref {
	if r == nil {
		return nil
	}
	if r.taken == 0 && !trackingAll() {
		r.object.Count.Inc()
		return r
	}
	r.Use("Get")
	r.object.Count.Inc()
	return r.object.list(goruntime.CurrentStack(goruntime.UpTo(callstack.Depth())))
}

// Use checks that r has not been put before the named method uses it. It
// returns false if it has, and misuse is only logged.
//
//go:norace
func (r *Ref) Use(method string) bool {
	return r.page != nil || r.taken == 0 || r.misused(method)
}

// Put gives r up, and returns its object if that was the last reference. A
// second Put, if misuse is only logged, changes nothing. So does nil.
//
//go:norace
//go:noinline
func (r *Ref) Put() (last *Object) {
	if r == nil {
		return nil
	}
	// Only the message about a misuse shows this stack, and it shows few calls.
	if r.taken != 0 && !r.unlist(goruntime.CurrentStack(goruntime.UpTo(goruntime.FewCalls))) {
		r.misused("Put")
		return nil
	}
	// Using r here keeps it alive: a token that died while listed would be called lost.
	if r.object.Count.Dec() {
		return r.object
	}
	return nil
}

// unlist takes r out of the list. It returns false if r had been put already.
//
//go:norace
func (r *Ref) unlist(stack goruntime.Stack) (ok bool) {
	goruntime.HideSync()
	changing()
	here := callstack.Of(stack)
	if p := r.page; p != nil {
		s := p.shard
		s.enter()
		// Look again: two goroutines may be putting copies of one handle.
		if ok = r.page != nil; ok {
			if p.free(r.place) {
				s.rearrange(p)
			}
			r.place, r.page = uint32(here), nil
		}
		s.leave()
	}
	goruntime.ShowSync()
	return ok
}

// SetKept says whether r is meant to last as long as the process.
//
//go:norace
func (r *Ref) SetKept(kept bool) {
	p := r.page
	if p == nil {
		return
	}
	goruntime.HideSync()
	p.shard.enter()
	if r.page != nil {
		p.kept &^= 1 << r.place
		if kept {
			p.kept |= 1 << r.place
			// A census may have let go of it; a kept handle may be dropped.
			p.entries[r.place].ref = r
		}
	}
	p.shard.leave()
	goruntime.ShowSync()
}

// Keep is SetKept(true), and also lists an object that sampling passed over,
// since what it owns may be tracked. It returns the token that is kept.
//
//go:norace
//go:noinline
func (r *Ref) Keep() *Ref {
	if r.taken == 0 {
		r = r.object.list(goruntime.CurrentStack(goruntime.UpTo(callstack.Depth())))
	}
	r.SetKept(true)
	return r
}

// Tracked reports whether r is, or was, in the list.
//
//go:norace
func (r *Ref) Tracked() bool { return r.taken != 0 }

// The way from a token to its value, for a reader that must check each step.
const (
	ObjectOffset   = unsafe.Offsetof(Ref{}.object)
	ContentsOffset = unsafe.Offsetof(Object{}.contents)
)
