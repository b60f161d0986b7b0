// Package infer holds counted types beside look-alikes that are not. A "counted:" comment gives
// what must be inferred for the type on its line; any other type must not be counted.
package infer

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
)

func free() {}

type Atomic struct{ n atomic.Int32 } // counted: acquire Retain; release Release; fresh  # inferred; counts in n

func NewAtomic() *Atomic  { a := &Atomic{}; a.n.Store(1); return a }
func (a *Atomic) Retain() { a.n.Add(1) }
func (a *Atomic) Release() {
	if a.n.Add(-1) == 0 {
		free()
	}
}

type OldAtomic struct{ count int64 } // counted: acquire Share; release Done; fresh  # inferred; counts in count

func NewOldAtomic() *OldAtomic         { return &OldAtomic{count: 1} }
func (a *OldAtomic) Share() *OldAtomic { atomic.AddInt64(&a.count, 1); return a }
func (a *OldAtomic) Done() {
	left := atomic.AddInt64(&a.count, -1)
	if left > 0 {
		return
	}
	free()
}

type Unsigned struct{ refs uint32 } // counted: acquire Ref; release Unref  # inferred; counts in refs

func (u *Unsigned) Ref() { atomic.AddUint32(&u.refs, 1) }
func (u *Unsigned) Unref() {
	switch atomic.AddUint32(&u.refs, ^uint32(0)) {
	case 0:
		free()
	}
}

type Locked struct { // counted: try-acquire Open; release Close  # inferred; counts in users
	mu    sync.Mutex
	users int
	file  io.Closer
}

func (l *Locked) Open() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		return errors.New("closed")
	}
	l.users++
	return nil
}

func (l *Locked) Close() error {
	l.mu.Lock()
	l.users--
	last := l.users == 0
	l.mu.Unlock()
	if !last {
		return nil
	}
	return l.file.Close()
}

type Swapped struct{ refs atomic.Int64 } // counted: try-acquire TryRef; release DecRef  # inferred; counts in refs

func (s *Swapped) TryRef() bool {
	for {
		n := s.refs.Load()
		if n == 0 {
			return false
		}
		if s.refs.CompareAndSwap(n, n+1) {
			return true
		}
	}
}

func (s *Swapped) DecRef(context.Context) {
	switch n := s.refs.Add(-1); {
	case n < 0:
		panic("too many")
	case n == 0:
		free()
	}
}

type Shifted struct{ refs atomic.Int32 } // counted: acquire Ref; release Unref; fresh  # inferred; counts in refs

func (s *Shifted) Ref() { s.refs.Add(1) }
func (s *Shifted) Unref() {
	if s.refs.Add(-1) == -1 {
		free()
	}
}

type Shared struct{ refs *atomic.Int32 } // counted: acquire Ref; release Unref  # inferred; counts in refs

func (s Shared) Ref() { s.refs.Add(1) }
func (s Shared) Unref() {
	if s.refs.Add(-1) == 0 {
		free()
	}
}

type ByHelper struct{ refs int } // counted: acquire Retain; release Release; adjust add  # inferred; counts in refs

func (h *ByHelper) add(n int) int { h.refs += n; return h.refs }
func (h *ByHelper) Retain()       { h.add(1) }
func (h *ByHelper) Release() {
	if h.add(-1) == 0 {
		free()
	}
}

type Generic[T any] struct { // counted: acquire Retain; release Release; fresh  # inferred; counts in n
	n       int
	value   T
	destroy func(T)
}

func NewGeneric[T any]() *Generic[T] { return &Generic[T]{n: 1} }
func (g *Generic[T]) Retain()        { g.n += 1 }
func (g *Generic[T]) Release() {
	if g.n -= 1; g.n == 0 {
		g.destroy(g.value)
	}
}

type refCount int32 // counted: acquire inc; release dec  # inferred

func (r *refCount) inc()      { atomic.AddInt32((*int32)(r), 1) }
func (r *refCount) dec() bool { return atomic.AddInt32((*int32)(r), -1) == 0 }

type OnBareCount struct{ rc refCount } // counted: acquire Hold; release Drop  # inferred; counts in rc

func (o *OnBareCount) Hold() { o.rc.inc() }
func (o *OnBareCount) Drop() {
	if o.rc.dec() {
		free()
	}
}

// Only the halves of this pair together make a count.
type base struct{ refs atomic.Int64 }

func (b *base) Retain() { b.refs.Add(1) }

type Split struct{ base } // counted: acquire Retain; release Release; fresh  # inferred; counts in base.refs

func NewSplit() *Split { s := new(Split); s.refs.Add(1); return s }
func (s *Split) Release() {
	if s.refs.Add(-1) == 0 {
		free()
	}
}

type Embeds struct{ Atomic } // counted: acquire Retain; release Release; fresh  # inferred; counts in Atomic.n

type EmbedsPointer struct{ *Atomic } // counted: acquire Retain; release Release  # inferred

type Wrapper struct{ inner *Atomic } // counted: acquire Ref; release Unref; is-set Ok  # inferred

func (w *Wrapper) Ref()     { w.inner.Retain() }
func (w *Wrapper) Ok() bool { return w.inner != nil }
func (w *Wrapper) Unref()   { w.inner.Release() }

type HandsOn struct{ refs int } // counted: acquire Ref; release Unref  # inferred; counts in refs

func (h *HandsOn) Ref()   { h.refs++ }
func (h *HandsOn) Start() { h.refs++; go h.run() }
func (h *HandsOn) run()   {}
func (h *HandsOn) Unref() {
	h.refs--
	if h.refs == 0 {
		free()
	}
}

type Retainer interface { // counted: acquire Retain; release Release  # inferred from Atomic
	Retain()
	Release()
}

type RetainCloser interface { // counted: acquire Retain; release Release  # inferred from Retainer
	Retainer
	io.Closer
}

type Dropper interface{ Drop() } // counted: release Drop  # inferred from Copied

// A semaphore implements this too.
type Releaser interface{ Release() }

// Owner holds a reference, but has no count.
type Owner struct{ a *Atomic }

func (o *Owner) Release() { o.a.Release() }

type EmbedsOwner struct{ Owner }

type Semaphore struct {
	cond sync.Cond
	held int
}

func (s *Semaphore) Acquire() {
	for s.held == 8 {
		s.cond.Wait()
	}
	s.held++
}

func (s *Semaphore) Release() {
	s.held--
	if s.held < 0 {
		panic("released more than held")
	}
	s.cond.Signal()
}

type NameOnly struct{}

func (NameOnly) Ref()   {}
func (NameOnly) Unref() { free() }

type NoCleanup struct{ refs int } // counted: acquire Ref; release Unref; lasting  # inferred; counts in refs

func (n *NoCleanup) Ref()   { n.refs++ }
func (n *NoCleanup) Unref() { n.refs-- }

type Checked struct{ refs int } // counted: acquire Ref; release Unref; lasting  # inferred; counts in refs

func (c *Checked) Ref() { c.refs++ }
func (c *Checked) Unref() {
	if c.refs--; c.refs < 0 {
		panic("negative")
	}
}

type CheckedByHelper struct{ refs int } // counted: acquire Ref; release Unref; lasting  # inferred; counts in refs

func (c *CheckedByHelper) Ref() { c.refs++ }
func (c *CheckedByHelper) Unref() {
	if c.refs--; c.refs < 0 {
		panicWithTrace(c, errors.New("negative"))
	}
}

func panicWithTrace(_ any, err error) { panic(err) }

type Coalesced struct{ refCount int } // counted: acquire Split; release Release Decrement  # inferred; counts in refCount

func (c *Coalesced) Split()     { c.refCount++ }
func (c *Coalesced) Decrement() { c.refCount-- }
func (c *Coalesced) Release() {
	c.Decrement()
	if c.refCount != 0 {
		panic("in use")
	}
	free()
}

type Clamped struct{ refs int } // counted: acquire Retain; release Release  # inferred; counts in refs

func (c *Clamped) Retain() { n := c.refs + 1; c.refs = n }
func (c *Clamped) Release() {
	if c.refs = max(c.refs-1, 0); c.refs == 0 {
		free()
	}
}

type tally struct{ n atomic.Int32 }

func (t *tally) Inc() int32  { return t.n.Add(1) }
func (t *tally) Dec() int32  { return t.n.Add(-1) }
func (t *tally) Load() int32 { return t.n.Load() }

type Tallied struct{ refs tally } // counted: acquire Retain; release Release  # inferred; counts in refs

func (t *Tallied) Retain() { t.refs.Inc() }
func (t *Tallied) Release() {
	if t.refs.Dec() == 0 {
		free()
	}
}

type Packed struct{ refs atomic.Int64 } // counted: init Init; try-acquire Acquire; release Release; fresh  # inferred; counts in refs

const dead = 1 << 62

func unpack(word int64) (refs int64, isDead bool) { return word &^ dead, word&dead != 0 }

func (p *Packed) Init(refs int64) { p.refs.Swap(refs) }
func (p *Packed) Acquire() bool {
	_, isDead := unpack(p.refs.Add(1))
	return !isDead
}

func (p *Packed) Release() bool {
	if refs, isDead := unpack(p.refs.Add(-1)); refs > 0 || isDead {
		return false
	}
	return p.refs.CompareAndSwap(0, dead)
}

type Boxed struct{ count Packed } // counted: acquire Retain; release Release; fresh  # inferred; counts in count.refs

func NewBoxed() *Boxed { b := new(Boxed); b.count.Init(1); return b }
func (b *Boxed) Retain() {
	if b.count.Acquire() {
		return
	}
	b.Release()
	panic("released")
}

func (b *Boxed) Release() {
	if b.count.Release() {
		free()
	}
}

type Logged struct{ refCount atomic.Int32 } // counted: acquire ref; release close  # inferred; counts in refCount

func (l *Logged) ref(why string, log io.Writer) int32 { return l.refCount.Add(1) }
func (l *Logged) close(why string, log io.Writer) {
	io.WriteString(log, why)
	if l.refCount.Add(-1) == 0 {
		free()
	}
}

type Retiring struct{ users int } // counted: acquire acquire; release release  # inferred; counts in users

func (r *Retiring) close()   {}
func (r *Retiring) acquire() { r.users++ }
func (r *Retiring) release() {
	if r.users--; r.users == 0 {
		r.close()
	}
}

type Pinned struct { // counted: acquire Pin; release Release  # inferred; counts in pins
	pins int
	idle sync.Cond
}

func (p *Pinned) Pin() { p.pins++ }
func (p *Pinned) Release() {
	if p.pins--; p.pins == 0 {
		p.idle.Broadcast()
	}
}

type InFlight struct {
	n    int
	idle sync.Cond
}

func (f *InFlight) Begin() { f.n++ }
func (f *InFlight) End() {
	if f.n--; f.n == 0 {
		f.idle.Broadcast()
	}
}

type Nesting struct{ depth int }

func (n *Nesting) Enter() { n.depth++ }
func (n *Nesting) flush() {}
func (n *Nesting) Leave() {
	if n.depth--; n.depth == 0 {
		n.flush()
	}
}

type Stack struct {
	size  int
	items []int
}

func (s *Stack) Push(v int) { s.size++; s.items = append(s.items, v) }
func (s *Stack) Pop() {
	if s.size--; s.size == 0 {
		free()
	}
}

type TwoCounts struct{ readerRefs, writerRefs int }

func (t *TwoCounts) readerRef() { t.readerRefs++ }
func (t *TwoCounts) writerRef() { t.writerRefs++ }
func (t *TwoCounts) readerUnref() {
	if t.readerRefs--; t.readerRefs == 0 {
		free()
	}
}

func (t *TwoCounts) writerUnref() {
	if t.writerRefs--; t.writerRefs == 0 {
		free()
	}
}

type Preferences struct{ preferred int }

func (p *Preferences) Up() { p.preferred++ }
func (p *Preferences) Down() {
	if p.preferred--; p.preferred == 0 {
		p.reset()
	}
}
func (p *Preferences) reset() {}

type SwappedDown struct{ refs atomic.Int32 } // counted: acquire Ref; release Unref  # inferred; counts in refs

func (s *SwappedDown) Ref() { s.refs.Add(1) }
func (s *SwappedDown) Unref() {
	for {
		old := s.refs.Load()
		next := old - 1
		if s.refs.CompareAndSwap(old, next) {
			if next == 0 {
				free()
			}
			return
		}
	}
}

type TestsInHelper struct{ refs int } // counted: acquire Ref; release Unref  # inferred; counts in refs

func (t *TestsInHelper) Ref()   { t.refs++ }
func (t *TestsInHelper) Unref() { t.refs--; t.closeIfIdle() }
func (t *TestsInHelper) closeIfIdle() {
	if t.refs == 0 {
		free()
	}
}

type Mirrored struct{ n uintptr } // counted: acquire Hold; release Drop  # inferred; counts in n

func (m *Mirrored) Hold() { atomic.AddUintptr(&m.n, 1) }
func (m *Mirrored) Drop() {
	var alive = 0 < atomic.AddUintptr(&m.n, ^uintptr(0))
	if !alive {
		free()
	}
}

type Unkeyed struct{ uses int } // counted: acquire Borrow; release Return; fresh  # inferred; counts in uses

func NewUnkeyed() *Unkeyed { return &Unkeyed{1} }
func (u *Unkeyed) Borrow() { u.uses++ }
func (u *Unkeyed) stop()   {}
func (u *Unkeyed) Return() {
	if u.uses == 0 {
		return
	}
	if u.uses--; u.uses == 0 {
		u.stop()
	}
}

type control struct{ refs int }

type Copied struct{ c *control } // counted: acquire Clone; release Drop  # inferred; counts in c.refs

func (h Copied) Clone() Copied { h.c.refs++; return Copied{c: h.c} }
func (h Copied) Drop() {
	c := h.c
	if c.refs--; c.refs == 0 {
		free()
	}
}

type Cached struct{ refs int } // counted: release Release  # inferred; counts in refs

func lookUp(cache map[int]*Cached) *Cached { e := cache[0]; e.refs++; return e }
func (c *Cached) Release() {
	if c.refs--; c.refs == 0 {
		free()
	}
}

type NeverRaised struct{ refs int }

func (n *NeverRaised) Release() {
	if n.refs--; n.refs == 0 {
		free()
	}
}

type Awaited struct{ wg sync.WaitGroup } // counted: acquire Retain; release Release; lasting  # inferred; counts in wg

func (a *Awaited) Retain()  { a.wg.Add(1) }
func (a *Awaited) Release() { a.wg.Done() }
func (a *Awaited) Close()   { a.wg.Wait(); free() }

type Swept struct { // counted: acquire Ref; release Unref; lasting  # inferred; counts in refs
	refsGone sync.WaitGroup
	refs     atomic.Int32
}

func (s *Swept) Ref()        { s.refsGone.Add(1); s.refs.Add(1) }
func (s *Swept) Unref()      { s.refsGone.Done(); s.refs.Add(-1) }
func (s *Swept) InUse() bool { return s.refs.Load() > 0 }
func (s *Swept) Close()      { s.refsGone.Wait() }

type Workers struct{ wg sync.WaitGroup }

func (w *Workers) Acquire() { w.wg.Add(1) }
func (w *Workers) Release() { w.wg.Done() }
func (w *Workers) Wait()    { w.wg.Wait() }

type Transaction struct{ depth int }

func (t *Transaction) Begin() { t.depth++ }
func (t *Transaction) End() {
	if t.depth--; t.depth == 0 {
		free()
	}
}

type Linked struct { // counted: acquire Retain; release Release; fresh  # inferred; counts in Atomic.n
	Atomic
	lastLink bool
}

func (l *Linked) unlink() {
	if l.lastLink {
		l.Release()
	}
}

type Toy struct{ refs int } // counted: acquire Retain; release Release; fresh; lasting  # inferred; counts in refs

func NewToy() *Toy     { return &Toy{refs: 1} }
func (t *Toy) Retain() { t.refs++ }
func (t *Toy) Release() {
	if t.refs--; t.refs == 0 {
		println("freed")
	}
}

type Visitors struct{ inside int }

func (v *Visitors) Acquire() { v.inside++ }
func (v *Visitors) Release() {
	if v.inside--; v.inside == 0 {
		println("idle")
	}
}

// An acquire may act on the first reference.
type Announced struct { // counted: acquire incref; release release  # inferred; counts in refs
	refs int
	live chan bool
}

func (a *Announced) incref() {
	if a.refs++; a.refs == 1 {
		a.live <- true
	}
}

func (a *Announced) release() {
	if a.refs--; a.refs == 0 {
		a.live <- false
	}
}

// Or return what the count guards.
type Guarding struct { // counted: acquire AddRef; release DecRef  # inferred; counts in refs
	refs int
	data []byte
}

func (g *Guarding) AddRef() []byte { g.refs++; return g.data }

func (g *Guarding) DecRef() {
	if g.refs--; g.refs == 0 {
		g.data = nil
	}
}

type Sparing struct { // counted: acquire Incref; release Dispose  # inferred; counts in refcount
	refcount int
	data     []byte
}

func (s *Sparing) Incref() { s.refcount++ }

func (s *Sparing) Dispose() {
	if s.refcount > 1 {
		s.refcount--
		return
	}
	s.data = nil
}

type rcCell struct {
	refs    int
	destroy func()
}

type Rc struct{ cell *rcCell } // counted: clone AddRef; release Release  # inferred; counts in cell.refs

func (r *Rc) AddRef() *Rc { r.cell.refs++; return &Rc{r.cell} }

func (r *Rc) Release() {
	if r.cell.refs--; r.cell.refs == 0 {
		r.cell.destroy()
	}
}

// These two are what cgo makes of calls of C.
func _Cfunc_object_ref(uintptr)
func _Cfunc_object_unref(uintptr)

type InC struct{ p uintptr } // counted: acquire Ref; release Unref  # inferred

func (c InC) Ref()   { _Cfunc_object_ref(c.p) }
func (c InC) Unref() { _Cfunc_object_unref(c.p) }

// Names alone make no count.
type OnlyNamed struct{ p uintptr }

func (OnlyNamed) Ref()   {}
func (OnlyNamed) Unref() {}

type Batched struct { // counted: acquire AddRef; release Release  # inferred; counts in count
	count int32
	data  []byte
}

func (b *Batched) AddRef(n int32) { atomic.AddInt32(&b.count, n) }

func (b *Batched) Release(n int32) {
	if atomic.AddInt32(&b.count, -n) <= 0 {
		b.data = nil
	}
}

// A budget has that shape, and counts bytes.
type ByteBudget struct {
	used  int
	spill []byte
}

func (b *ByteBudget) Acquire(n int) { b.used += n }

func (b *ByteBudget) Release(n int) {
	if b.used -= n; b.used == 0 {
		b.spill = nil
	}
}

type BacksOut struct { // counted: acquire Retain; release Release  # inferred; counts in refs
	refs int32
	data []byte
}

func (b *BacksOut) Retain() {
	if atomic.AddInt32(&b.refs, 1) > 1 {
		return
	}
	b.Release()
	panic("already released")
}

func (b *BacksOut) Release() {
	if atomic.AddInt32(&b.refs, -1) == 0 {
		b.data = nil
	}
}

// A constructor may give the only reference that there ever is.
type StartedOnly struct{ refs int } // counted: release Release; fresh  # inferred; counts in refs

func newStartedOnly() *StartedOnly { return &StartedOnly{refs: 1} }
func (s *StartedOnly) Release() {
	if s.refs--; s.refs == 0 {
		free()
	}
}

// Other code raises this count, whose name says nothing.
type Chunk struct{ sharers int } // counted: release Release; fresh  # inferred; counts in sharers

func split(c *Chunk) (*Chunk, *Chunk) { c.sharers++; return c, &Chunk{sharers: 1} }
func (c *Chunk) Release() {
	if c.sharers--; c.sharers == 0 {
		free()
	}
}

// The name of a release may go on.
type Frame struct { // counted: acquire Ref; release ReleasePlanes  # inferred; counts in refs
	refs   int
	planes []byte
}

func (f *Frame) Ref() { f.refs++ }
func (f *Frame) ReleasePlanes() {
	if f.planes == nil {
		return
	}
	if f.refs--; f.refs == 0 {
		free()
	}
}

// A table evicts only the entries that nobody holds.
type Evictable struct{ refs int } // counted: count refs  # other functions move it

func hold(e *Evictable)  { e.refs++ }
func letGo(e *Evictable) { e.refs-- }

// A pool counts what it has handed out, and nobody holds a reference on the pool.
type Statistics struct{ refs int }

func (s *Statistics) Get() []byte  { s.refs++; return nil }
func (s *Statistics) Put(b []byte) { s.refs-- }

// A node's own count comes before that of the value which its last release lets go.
type TreeNode struct { // counted: acquire incref; release decref  # inferred; counts in refs
	refs  int
	value *sharedValue
}

type sharedValue struct{ refs int } // counted: count refs  # other functions move it

func (n *TreeNode) incref()          { n.refs++ }
func (n *TreeNode) clone() *TreeNode { n.value.refs++; return &TreeNode{value: n.value} }
func (n *TreeNode) decref() {
	if n.refs--; n.refs == 0 {
		if n.value.refs--; n.value.refs == 0 {
			free()
		}
	}
}

// A pipeline sets the count of a pack to the number of its readers.
type Pack struct { // counted: release recycle; fresh  # inferred; counts in RefCount
	RefCount int
	spare    chan *Pack
}

func newPack() *Pack { return &Pack{RefCount: 1} }
func (p *Pack) recycle() {
	if p.RefCount--; p.RefCount == 0 {
		p.spare <- p
	}
}

// An underscore may set the count's name apart.
type Line struct{ _refCount int } // counted: count _refCount  # other functions move it

func newLine() *Line { return &Line{_refCount: 1} }
func releaseLine(l *Line) {
	if l._refCount--; l._refCount == 0 {
		free()
	}
}
