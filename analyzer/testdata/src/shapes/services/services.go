// Package services holds correct caches, pools, pipelines and the like. Nothing here may be reported.
package services

import (
	"cmp"
	"container/heap"
	"container/list"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/refleak/refleak/refcnt"
	"github.com/refleak/refleak/sharedptr"
)

type P = sharedptr.Ptr[[]byte]

var errX = errors.New("x")

func mk() P { return sharedptr.New([]byte{1}, nil) }
func load(k string) (P, error) {
	if k == "" {
		return P{}, errX
	}
	return mk(), nil
}

// Ok results.

func asGet(x any) (P, bool)    { v, ok := x.(P); return v.Get(), ok }
func recv(ch chan P) (P, bool) { v, ok := <-ch; return v, ok }
func feed(ch chan P)           { ch <- mk() }
func useOK(ch chan P, x any) {
	p, ok := asGet(x)
	if !ok {
		return
	}
	defer p.Put()
	q, ok := recv(ch)
	if !ok {
		return
	}
	q.Put()
}

// Generic cache.

type Cache[K comparable, V any] struct {
	mu sync.RWMutex
	m  map[K]sharedptr.Ptr[V]
}

func (c *Cache[K, V]) GetOrLoad(k K, f func(K) (V, error)) (sharedptr.Ptr[V], error) {
	c.mu.RLock()
	p, ok := c.m[k]
	p = p.Get()
	c.mu.RUnlock()
	if ok {
		return p, nil
	}
	v, err := f(k)
	if err != nil {
		return sharedptr.Ptr[V]{}, err
	}
	fresh := sharedptr.New(v, nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	if won, ok := c.m[k]; ok {
		fresh.Put()
		return won.Get(), nil
	}
	c.m[k] = fresh
	return fresh.Get(), nil
}
func (c *Cache[K, V]) Take(k K) (sharedptr.Ptr[V], bool) {
	p, ok := c.m[k]
	delete(c.m, k)
	return p, ok
}
func (c *Cache[K, V]) Prune(f func(K) bool) {
	maps.DeleteFunc(c.m, func(k K, p sharedptr.Ptr[V]) bool {
		if f(k) {
			p.Put()
			return true
		}
		return false
	})
}
func (c *Cache[K, V]) Close() {
	c.mu.Lock()
	m := c.m
	c.m = nil
	c.mu.Unlock()
	for p := range maps.Values(m) {
		p.Put()
	}
}
func useCache(c *Cache[string, int]) int {
	p, ok := c.Take("a")
	if !ok {
		return 0
	}
	defer p.Put()
	return p.Value()
}

// List LRU.

type ent struct {
	k string
	p P
}
type LRU struct {
	l *list.List
	m map[string]*list.Element
}

func (c *LRU) Add(k string, p P) {
	if e, ok := c.m[k]; ok {
		en := e.Value.(*ent)
		old := en.p
		en.p = p.Get()
		old.Put()
		return
	}
	c.m[k] = c.l.PushFront(&ent{k, p.Get()})
	for c.l.Len() > 4 {
		en := c.l.Remove(c.l.Back()).(*ent)
		delete(c.m, en.k)
		en.p.Put()
	}
}

// Heap.

type pq []P

func (h pq) Len() int           { return len(h) }
func (h pq) Less(i, j int) bool { return len(h[i].Value()) < len(h[j].Value()) }
func (h pq) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *pq) Push(x any)        { *h = append(*h, x.(P)) }
func (h *pq) Pop() any {
	old := *h
	x := old[len(old)-1]
	old[len(old)-1] = P{}
	*h = old[:len(old)-1]
	return x
}
func sorted(in []P, f func([]byte)) {
	h := &pq{}
	for _, p := range in {
		heap.Push(h, p.Get())
	}
	for h.Len() > 0 {
		p := heap.Pop(h).(P)
		f(p.Value())
		p.Put()
	}
}

// Errgroup.

type group struct {
	wg  sync.WaitGroup
	mu  sync.Mutex
	err error
	sem chan struct{}
}

func (g *group) Go(f func() error) {
	g.wg.Go(func() {
		if err := f(); err != nil {
			g.mu.Lock()
			g.err = cmp.Or(g.err, err)
			g.mu.Unlock()
		}
	})
}
func (g *group) TryGo(f func() error) bool {
	select {
	case g.sem <- struct{}{}:
	default:
		return false
	}
	g.Go(f)
	return true
}
func (g *group) Wait() error { g.wg.Wait(); return g.err }
func loadAll(keys []string) ([]P, error) {
	var g group
	out := make([]P, len(keys))
	for i, k := range keys {
		g.Go(func() (err error) { out[i], err = load(k); return err })
	}
	if err := g.Wait(); err != nil {
		for _, p := range out {
			p.Put()
		}
		return nil, err
	}
	return out, nil
}
func try(g *group, p P) {
	q := p.Get()
	if !g.TryGo(func() error { defer q.Put(); return nil }) {
		q.Put()
	}
}
func both() (int, error) {
	var g group
	var a, b P
	defer func() { a.Put(); b.Put() }()
	g.Go(func() (err error) { a, err = load("a"); return })
	g.Go(func() (err error) { b, err = load("b"); return })
	if err := g.Wait(); err != nil {
		return 0, err
	}
	return len(a.Value()) + len(b.Value()), nil
}

// Options.

type server struct{ cert, key P }
type Option func(*server)

func WithCert(p P) Option { return func(s *server) { s.cert.Put(); s.cert = p.Get() } }
func WithKey(p P) Option {
	q := p.Get()
	return func(s *server) { s.key.Put(); s.key = q }
}
func NewServer(opts ...Option) (*server, error) {
	s := &server{cert: mk()}
	for _, o := range opts {
		o(s)
	}
	if s.key.IsNil() {
		s.Close()
		return nil, errX
	}
	return s, nil
}
func (s *server) Close() { s.cert.Reset(); s.key.Reset() }
func serve() error {
	c := mk()
	defer c.Put()
	s, err := NewServer(WithCert(c), WithKey(c))
	if err != nil {
		return err
	}
	s.Close()
	return nil
}

// Builder.

type builder struct {
	parts []P
	err   error
}
type message struct{ parts []P }

func (b *builder) Add(k string) *builder {
	if b.err != nil {
		return b
	}
	var p P
	if p, b.err = load(k); b.err == nil {
		b.parts = append(b.parts, p)
	}
	return b
}
func (b *builder) Build() (*message, error) {
	m := &message{b.parts}
	b.parts = nil
	if b.err != nil {
		m.Close()
		return nil, b.err
	}
	return m, nil
}
func (m *message) Close() {
	for len(m.parts) > 0 {
		m.parts[0].Put()
		m.parts = m.parts[1:]
	}
}
func build() error {
	m, err := new(builder).Add("a").Add("b").Build()
	if err != nil {
		return err
	}
	m.Close()
	return nil
}

// Scanner.

type scanner struct {
	keys []string
	cur  P
	err  error
}

func (s *scanner) Next() bool {
	s.cur.Reset()
	if len(s.keys) == 0 {
		return false
	}
	s.cur, s.err = load(s.keys[0])
	s.keys = s.keys[1:]
	return s.err == nil
}
func (s *scanner) Cur() P { return s.cur }
func scan(keys []string) (n int, err error) {
	s := &scanner{keys: keys}
	for s.Next() {
		n += len(s.Cur().Value())
	}
	return n, s.err
}

// Iterators.

func all(keys []string) iter.Seq2[P, error] {
	return func(yield func(P, error) bool) {
		for _, k := range keys {
			if !yield(load(k)) {
				return
			}
		}
	}
}
func longest(keys []string) (P, error) {
	var best P
	for p, err := range all(keys) {
		if err != nil {
			best.Put()
			return P{}, err
		}
		if best.IsNil() || len(p.Value()) > len(best.Value()) {
			best, p = p, best
		}
		p.Put()
	}
	return best, nil
}
func sum(keys []string) (n int, _ error) {
	for p, err := range all(keys) {
		if err != nil {
			return 0, err
		}
		n += len(p.Value())
		p.Put()
	}
	return n, nil
}
func pull(keys []string) {
	next, stop := iter.Pull2(all(keys))
	defer stop()
	for {
		p, err, ok := next()
		if !ok || err != nil {
			return
		}
		p.Put()
	}
}

// State machine.

type state int

const (
	idle state = iota
	holding
	done
)

func machine(events <-chan string) {
	var cur P
	st := idle
	for st != done {
		switch e := <-events; st {
		case idle:
			if e == "" {
				st = done
			} else {
				cur, st = mk(), holding
			}
		case holding:
			if e == "drop" {
				cur.Put()
				st = idle
			}
		}
	}
}

type lexer struct{ tok P }
type stateFn func(*lexer) stateFn

func start(l *lexer) stateFn { l.tok = mk(); return emit }
func emit(l *lexer) stateFn  { l.tok.Reset(); return nil }
func lex() {
	l := &lexer{}
	for s := stateFn(start); s != nil; {
		s = s(l)
	}
}

// Batcher.

func batcher(ctx context.Context, in <-chan P, w io.Writer) error {
	batch := make([]P, 0, 8)
	flush := func() (err error) {
		for _, p := range batch {
			if err == nil {
				_, err = w.Write(p.Value())
			}
			p.Put()
		}
		batch = batch[:0]
		return err
	}
	t := time.NewTicker(time.Second)
	for {
		select {
		case p, ok := <-in:
			if !ok {
				return flush()
			}
			if batch = append(batch, p); len(batch) < cap(batch) {
				continue
			}
		case <-t.C:
		case <-ctx.Done():
			return errors.Join(ctx.Err(), flush())
		}
		if err := flush(); err != nil {
			return err
		}
	}
}

// Conflate with a nil channel.

func conflate(in <-chan P, out chan<- P) {
	var pending P
	var send chan<- P
	for {
		select {
		case p, ok := <-in:
			pending.Put()
			if !ok {
				return
			}
			pending, send = p, out
		case send <- pending:
			pending, send = P{}, nil
		}
	}
}

// Unbounded queue.

func buffer(in <-chan P, out chan<- P) {
	var q []P
	for in != nil || len(q) > 0 {
		var send chan<- P
		var head P
		if len(q) > 0 {
			send, head = out, q[0]
		}
		select {
		case p, ok := <-in:
			if !ok {
				in = nil
				continue
			}
			q = append(q, p)
		case send <- head:
			q = q[1:]
		}
	}
}

// Reorder.

type seq struct {
	n int
	p P
}

func number(out chan<- seq) { out <- seq{1, mk()} }
func reorder(in <-chan seq, w io.Writer) {
	waiting := map[int]P{}
	next := 0
	for s := range in {
		waiting[s.n] = s.p
		for p, ok := waiting[next]; ok; p, ok = waiting[next] {
			w.Write(p.Value())
			p.Put()
			delete(waiting, next)
			next++
		}
	}
	for _, k := range slices.Sorted(maps.Keys(waiting)) {
		waiting[k].Put()
	}
}

// Generics.

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
func mapSlice[A, B any](in []A, f func(A) B) (out []B) {
	for _, a := range in {
		out = append(out, f(a))
	}
	return out
}
func each[T any](in []T, f func(T)) {
	for _, v := range in {
		f(v)
	}
}
func exchange[T any](p *T, v T) T { old := *p; *p = v; return old }

type stack[T any] struct{ s []T }

func (s *stack[T]) Push(v T) { s.s = append(s.s, v) }
func (s *stack[T]) Pop() (v T, ok bool) {
	if len(s.s) == 0 {
		return v, false
	}
	v, s.s = s.s[len(s.s)-1], s.s[:len(s.s)-1]
	return v, true
}
func generics(in []P, s *server) {
	p := must(load("a"))
	defer p.Put()
	held := mapSlice(in, P.Get)
	defer each(held, P.Put)
	exchange(&s.cert, p.Get()).Put()
	var st stack[P]
	st.Push(p.Get())
	for q, ok := st.Pop(); ok; q, ok = st.Pop() {
		q.Put()
	}
	r := s.key.Get()
	r.Put()
}

// Retry.

func retry(n int, f func() error) (err error) {
	for range n {
		if err = f(); err == nil {
			return nil
		}
	}
	return err
}
func retried(k string) (int, error) {
	var p P
	if err := retry(3, func() (err error) { p, err = load(k); return err }); err != nil {
		return 0, err
	}
	defer p.Put()
	return len(p.Value()), nil
}
func attempts(k string) (P, error) {
	var p P
	var err error
	for i := 0; i < 3; i++ {
		if p, err = load(k); err == nil {
			break
		}
	}
	if err != nil {
		return P{}, fmt.Errorf("load: %w", err)
	}
	return p, nil
}

// Pooled refcnt.

type buf struct {
	refs refcnt.Count
	b    []byte
	next *buf
}

var bufs = sync.Pool{New: func() any { return new(buf) }}

func newBuf() *buf       { b := bufs.Get().(*buf); b.refs.Init(b); return b }
func (b *buf) Ref() *buf { b.refs.Inc(); return b }
func (b *buf) Unref() {
	for b != nil && b.refs.Dec() {
		next := b.next
		b.next = nil
		bufs.Put(b)
		b = next
	}
}
func cons(tail *buf) *buf { b := newBuf(); b.next = tail.Ref(); return b }
func chain() {
	a := newBuf()
	b := cons(a)
	a.Unref()
	b.Unref()
}

// Rcu.

type rcu struct{ cur atomic.Pointer[buf] }

func (r *rcu) Acquire() *buf {
	for {
		b := r.cur.Load()
		if b == nil {
			return nil
		}
		if !b.refs.TryInc() {
			continue
		}
		if r.cur.Load() == b {
			return b
		}
		b.Unref()
	}
}
func (r *rcu) Publish() {
	if old := r.cur.Swap(newBuf()); old != nil {
		old.Unref()
	}
}
func (r *rcu) Lazy() {
	b := newBuf()
	if !r.cur.CompareAndSwap(nil, b) {
		b.Unref()
	}
}
func (r *rcu) Len() int {
	b := r.Acquire()
	if b == nil {
		return 0
	}
	defer b.Unref()
	return len(b.b)
}

// Copy on write.

func writable(b *buf) *buf {
	if b.refs.Load() == 1 {
		return b
	}
	c := newBuf()
	c.b = slices.Clone(b.b)
	b.Unref()
	return c
}
func cow(src *buf) {
	b := writable(src.Ref())
	b.b[0] = 1
	b.Unref()
}
func unique(p *P) {
	if p.Count() > 1 {
		q := sharedptr.New(slices.Clone(p.Value()), nil)
		p.Put()
		*p = q
	}
}

// Singleflight.

type flight struct {
	refs refcnt.Count
	done chan struct{}
	p    P
	err  error
}
type flights struct {
	mu sync.Mutex
	m  map[string]*flight
}

func (f *flight) release() {
	if f.refs.Dec() {
		f.p.Put()
	}
}
func (g *flights) Do(k string) (P, error) {
	g.mu.Lock()
	f, ok := g.m[k]
	if ok {
		f.refs.Inc()
	} else {
		f = &flight{done: make(chan struct{})}
		f.refs.Init(f)
		g.m[k] = f
	}
	g.mu.Unlock()
	defer f.release()
	if !ok {
		f.p, f.err = load(k)
		g.mu.Lock()
		delete(g.m, k)
		g.mu.Unlock()
		close(f.done)
	}
	<-f.done
	return f.p.Get(), f.err
}
func fly(g *flights) error {
	p, err := g.Do("a")
	if err != nil {
		return err
	}
	p.Put()
	return nil
}

// Window.

func window(keys []string) {
	var ring [3]P
	for i := range keys {
		ring[i%3].Put()
		ring[i%3] = mk()
	}
	for _, p := range ring {
		p.Put()
	}
}
func pairs(n int, f func(a, b []byte)) {
	prev := mk()
	defer func() { prev.Put() }()
	for range n {
		cur := mk()
		f(prev.Value(), cur.Value())
		prev.Put()
		prev = cur
	}
}

// Slices helpers.

type set struct{ items []P }

func (s *set) Insert(i int, p P) { s.items = slices.Insert(s.items, i, p.Get()) }
func (s *set) Remove(p P) {
	if i := slices.IndexFunc(s.items, p.Same); i >= 0 {
		s.items[i].Put()
		s.items = slices.Delete(s.items, i, i+1)
	}
}
func (s *set) SwapRemove(i int) {
	s.items[i].Put()
	last := len(s.items) - 1
	s.items[i] = s.items[last]
	s.items[last] = P{}
	s.items = s.items[:last]
}
func (s *set) Shift() P {
	p := s.items[0]
	n := copy(s.items, s.items[1:])
	s.items[n] = P{}
	s.items = s.items[:n]
	return p
}
func (s *set) Filter() {
	n := 0
	for _, p := range s.items {
		if len(p.Value()) == 0 {
			p.Put()
		} else {
			s.items[n] = p
			n++
		}
	}
	clear(s.items[n:])
	s.items = s.items[:n]
}
func (s *set) Snapshot() []P {
	out := slices.Clone(s.items)
	for i := range out {
		out[i] = out[i].Get()
	}
	return out
}
func (s *set) Close() {
	for _, p := range slices.Backward(s.items) {
		p.Put()
	}
	s.items = nil
}
func chunks(s *set) {
	for c := range slices.Chunk(s.Snapshot(), 2) {
		for _, p := range c {
			p.Put()
		}
	}
}

// Tx.

type tx struct {
	s    *server
	next P
	done bool
}

func begin(s *server) *tx { return &tx{s: s, next: mk()} }
func (t *tx) Commit() {
	t.done = true
	t.s.cert, t.next = t.next, t.s.cert
	t.next.Reset()
}
func (t *tx) Rollback() {
	if !t.done {
		t.done = true
		t.next.Reset()
	}
}
func transact(s *server, f func() error) error {
	t := begin(s)
	defer t.Rollback()
	if err := f(); err != nil {
		return err
	}
	t.Commit()
	return nil
}

// Context, lazy, weak.

type ctxKey struct{}

func withBuf(ctx context.Context, p P) (context.Context, func()) {
	q := p.Get()
	ctx, cancel := context.WithCancel(context.WithValue(ctx, ctxKey{}, q))
	return ctx, func() { cancel(); q.Put() }
}

type lazy struct {
	once sync.Once
	p    P
	err  error
	w    sharedptr.Weak[[]byte]
}

func (l *lazy) Get() (P, error) {
	l.once.Do(func() { l.p, l.err = load("a") })
	return l.p.Get(), l.err
}
func (l *lazy) Close() { l.p.Reset() }
func (l *lazy) Weakly() P {
	p, ok := l.w.Get()
	if !ok {
		p = mk()
		l.w = p.Weak()
	}
	return p
}
func useLazy(ctx context.Context, l *lazy) error {
	p, err := l.Get()
	if err != nil {
		return err
	}
	defer p.Put()
	ctx, stop := withBuf(ctx, p)
	defer stop()
	return ctx.Err()
}

// Tree.

type node struct {
	l, r sharedptr.Ptr[*node]
	k    int
}
type tree = sharedptr.Ptr[*node]

func newNode(k int, l, r tree) tree {
	return sharedptr.New(&node{l, r, k}, func(n *node) { n.l.Put(); n.r.Put() })
}
func insert(t tree, k int) tree {
	if t.IsNil() {
		return newNode(k, tree{}, tree{})
	}
	switch n := t.Value(); {
	case k < n.k:
		return newNode(n.k, insert(n.l, k), n.r.Get())
	case k > n.k:
		return newNode(n.k, n.l.Get(), insert(n.r, k))
	}
	return t.Get()
}
func bfs(t tree) (n int) {
	todo := []tree{t.Get()}
	for len(todo) > 0 {
		cur := todo[0]
		todo = todo[1:]
		if cur.IsNil() {
			continue
		}
		n++
		todo = append(todo, cur.Value().l.Get(), cur.Value().r.Get())
		cur.Put()
	}
	return n
}
func leftmost(t tree) int {
	cur := t.Get()
	for !cur.Value().l.IsNil() {
		next := cur.Value().l.Get()
		cur.Put()
		cur = next
	}
	defer cur.Put()
	return cur.Value().k
}

// Broadcast.

func broadcast(p P, subs []chan P) {
	defer p.Put()
	for _, s := range subs {
		q := p.Get()
		for sent := false; !sent; {
			select {
			case s <- q:
				sent = true
			case old := <-s:
				old.Put()
			}
		}
	}
}
func lastGets(p P, subs []chan P) {
	if len(subs) == 0 {
		p.Put()
		return
	}
	for i, s := range subs {
		if i == len(subs)-1 {
			s <- p
		} else {
			s <- p.Get()
		}
	}
}

// Nil-ness reported by a bool.

func (s *server) Key() (P, bool) { return s.key.Get(), !s.key.IsNil() }
func current(s *sharedptr.Slot[[]byte]) (P, bool) {
	p := s.Load()
	return p, !p.IsNil()
}
func useKey(s *server, sl *sharedptr.Slot[[]byte]) {
	if p, ok := s.Key(); ok {
		p.Put()
	}
	if p, ok := current(sl); ok {
		p.Put()
	}
}

// Entries by value.

type timed struct {
	p   P
	end time.Time
}
type ttl struct{ m map[string]timed }

func (c *ttl) Set(k string, p P) {
	c.m[k].p.Put()
	c.m[k] = timed{p.Get(), time.Now()}
}
func (c *ttl) Touch(k string) {
	if e, ok := c.m[k]; ok {
		e.end = time.Now()
		c.m[k] = e
	}
}
func (c *ttl) Get(k string) (P, bool) { e, ok := c.m[k]; return e.p.Get(), ok }
func (c *ttl) Rename(a, b string) {
	e, ok := c.m[a]
	if !ok {
		return
	}
	delete(c.m, a)
	if old, ok := c.m[b]; ok {
		old.p.Put()
	}
	c.m[b] = e
}
func (c *ttl) Sweep() {
	var dead []string
	for k, e := range c.m {
		if e.end.IsZero() {
			e.p.Put()
			dead = append(dead, k)
		}
	}
	for _, k := range dead {
		delete(c.m, k)
	}
}
func useTTL(c *ttl) {
	if p, ok := c.Get("a"); ok {
		p.Put()
	}
}

// Pool.

type pool struct {
	idle []P
	free chan P
}

func (p *pool) Get() P {
	if n := len(p.idle); n > 0 {
		v := p.idle[n-1]
		p.idle = p.idle[:n-1]
		return v
	}
	return mk()
}
func (p *pool) Return(v P) {
	if len(p.idle) > 4 {
		v.Put()
		return
	}
	p.idle = append(p.idle, v)
}
func (p *pool) With(f func([]byte) error) (err error) {
	v := p.Get()
	defer func() {
		if err != nil {
			v.Put()
		} else {
			p.Return(v)
		}
	}()
	return f(v.Value())
}
