// Package helpers holds correct code that passes references through small helpers. Nothing here may be reported.
package helpers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"sync"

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

type queue struct{ s []P }

func (q *queue) Push(p P)    { q.s = append(q.s, p) }
func (q *queue) Len() int    { return len(q.s) }
func (q *queue) Empty() bool { return len(q.s) == 0 }
func (q *queue) Pop() (P, bool) {
	if len(q.s) == 0 {
		return P{}, false
	}
	p := q.s[0]
	q.s = q.s[1:]
	return p, true
}
func drain1() {
	var q queue
	q.Push(mk())
	q.Push(mk())
	for {
		p, ok := q.Pop()
		if !ok {
			break
		}
		p.Put()
	}
}
func drain2(n int) {
	q := &queue{}
	for range n {
		q.Push(mk())
	}
	for !q.Empty() {
		p, _ := q.Pop()
		p.Put()
	}
}
func drain3(n int) {
	q := &queue{}
	for range n {
		q.Push(mk())
	}
	for q.Len() > 0 {
		p, _ := q.Pop()
		p.Put()
	}
}

type Option[T any] struct {
	v  T
	ok bool
}

func Some[T any](v T) Option[T]    { return Option[T]{v, true} }
func (o Option[T]) Get() (T, bool) { return o.v, o.ok }
func find(k string) Option[P] {
	if k == "" {
		return Option[P]{}
	}
	return Some(mk())
}
func useFind() {
	if p, ok := find("a").Get(); ok {
		p.Put()
	}
}

type Result[T any] struct {
	V   T
	Err error
}

func Try[T any](v T, err error) Result[T] { return Result[T]{v, err} }
func useTry() error {
	r := Try(load("a"))
	if r.Err != nil {
		return r.Err
	}
	r.V.Put()
	return nil
}
func Retry[T any](n int, f func() (T, error)) (v T, err error) {
	for range n {
		if v, err = f(); err == nil {
			break
		}
	}
	return v, err
}
func useRetry() error {
	p, err := Retry(3, func() (P, error) { return load("a") })
	if err != nil {
		return err
	}
	p.Put()
	return nil
}

type SyncMap[K comparable, V any] struct {
	mu sync.Mutex
	m  map[K]V
}

func (s *SyncMap[K, V]) LoadOrStore(k K, v V) (V, bool) {
	if old, ok := s.m[k]; ok {
		return old, true
	}
	s.m[k] = v
	return v, false
}
func (s *SyncMap[K, V]) Range(f func(K, V) bool) {
	for k, v := range s.m {
		if !f(k, v) {
			return
		}
	}
}
func intern(s *SyncMap[string, P]) P {
	p := mk()
	got, loaded := s.LoadOrStore("a", p)
	if loaded {
		p.Put()
	}
	return got.Get()
}
func localMap() {
	s := &SyncMap[string, P]{m: map[string]P{}}
	intern(s).Put()
	s.Range(func(_ string, p P) bool { p.Put(); return true })
}

type closers []func()

func (c *closers) Add(f func()) { *c = append(*c, f) }
func (c *closers) Run() {
	for i := len(*c) - 1; i >= 0; i-- {
		(*c)[i]()
	}
}
func (c *closers) Disarm() { *c = nil }

type pair struct{ a, b P }

func (p *pair) Close() { p.a.Put(); p.b.Put() }
func newPair() (*pair, error) {
	var c closers
	defer c.Run()
	a, err := load("a")
	if err != nil {
		return nil, err
	}
	c.Add(a.Put)
	b, err := load("b")
	if err != nil {
		return nil, err
	}
	c.Add(b.Put)
	c.Disarm()
	return &pair{a, b}, nil
}
func joined() (*pair, error) {
	a, errA := load("a")
	b, errB := load("b")
	if err := errors.Join(errA, errB); err != nil {
		a.Put()
		b.Put()
		return nil, err
	}
	return &pair{a, b}, nil
}
func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("w: %w", err)
}
func wrapped() error {
	p, err := load("a")
	if err = wrap(err); err != nil {
		return err
	}
	p.Put()
	return nil
}
func failed(err error) bool { return err != nil }
func viaHelper() {
	p, err := load("a")
	if failed(err) {
		return
	}
	p.Put()
}
func viaSwitch() error {
	p, err := load("a")
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	}
	p.Put()
	return nil
}
func asType() error {
	p, err := load("a")
	if _, ok := errors.AsType[interface {
		error
		Timeout() bool
	}](err); ok {
		return nil
	}
	if err != nil {
		return err
	}
	p.Put()
	return nil
}
func into(k string, dst *P) (err error) { *dst, err = load(k); return err }
func useInto() error {
	var p P
	if err := into("a", &p); err != nil {
		return err
	}
	p.Put()
	return nil
}
func (p *pair) open() (err error) {
	if p.a, err = load("a"); err != nil {
		return err
	}
	if p.b, err = load("b"); err != nil {
		p.a.Reset()
	}
	return err
}
func useOpen() error {
	var p pair
	if err := p.open(); err != nil {
		return err
	}
	p.Close()
	return nil
}
func closureErr() error {
	var p P
	var err error
	locked(func() { p, err = load("a") })
	if err != nil {
		return err
	}
	p.Put()
	return nil
}

var mu sync.Mutex

func locked(f func()) { mu.Lock(); defer mu.Unlock(); f() }
func closureOK(m map[string]P) {
	var p P
	var ok bool
	locked(func() { p, ok = m["a"]; p = p.Get() })
	if !ok {
		return
	}
	p.Put()
}
func errFirst() (error, P) { p, err := load("a"); return err, p }
func useErrFirst() {
	err, p := errFirst()
	if err != nil {
		return
	}
	p.Put()
}
func three(m map[string]P) (P, bool, error) {
	if m == nil {
		return P{}, false, errX
	}
	p, ok := m["a"]
	return p.Get(), ok, nil
}
func useThree(m map[string]P) error {
	p, ok, err := three(m)
	if err != nil || !ok {
		return err
	}
	p.Put()
	return nil
}

type job struct {
	p     P
	reply chan Result[P]
}

func worker(jobs <-chan job) {
	for j := range jobs {
		p, err := load(string(j.p.Value()))
		j.p.Put()
		j.reply <- Result[P]{p, err}
	}
}
func submit(ctx context.Context, jobs chan<- job, p P) (P, error) {
	j := job{p.Get(), make(chan Result[P], 1)}
	select {
	case jobs <- j:
	case <-ctx.Done():
		j.p.Put()
		return P{}, ctx.Err()
	}
	r := <-j.reply
	return r.V, r.Err
}
func send[T any](ctx context.Context, ch chan<- T, v T) bool {
	select {
	case ch <- v:
		return true
	case <-ctx.Done():
		return false
	}
}
func produce(ctx context.Context, ch chan<- P) {
	for {
		p := mk()
		if !send(ctx, ch, p) {
			p.Put()
			return
		}
	}
}
func Filter[T any](s iter.Seq[T], keep func(T) bool, drop func(T)) iter.Seq[T] {
	return func(yield func(T) bool) {
		for v := range s {
			if !keep(v) {
				drop(v)
			} else if !yield(v) {
				return
			}
		}
	}
}
func gen(yield func(P) bool) {
	for yield(mk()) {
	}
}
func useFilter() {
	for p := range Filter(gen, func(p P) bool { return len(p.Value()) > 0 }, P.Put) {
		p.Put()
	}
	all := slices.Collect(gen)
	for i := len(all); i > 0; i-- {
		all[i-1].Put()
	}
}
func cloneMap(m map[string]P) map[string]P {
	c := maps.Clone(m)
	for k, p := range c {
		c[k] = p.Get()
	}
	return c
}
func group(ps []P) {
	by := map[int][]P{}
	for _, p := range ps {
		by[len(p.Value())] = append(by[len(p.Value())], p.Get())
	}
	for _, g := range by {
		for _, p := range g {
			p.Put()
		}
	}
}
func dedupe(keys []string) {
	seen := map[string]P{}
	defer func() {
		for k := range seen {
			seen[k].Put()
		}
	}()
	for _, k := range keys {
		if _, ok := seen[k]; !ok {
			seen[k] = mk()
		}
	}
}
func reduce(ps []P) P {
	for len(ps) > 1 {
		m := mk()
		ps[0].Put()
		ps[1].Put()
		ps = append(ps[2:], m)
	}
	return ps[0]
}
func double(n int) {
	bufs := [2]P{mk(), mk()}
	for range n {
		bufs[0], bufs[1] = bufs[1], bufs[0]
	}
	bufs[0].Put()
	bufs[1].Put()
}

type obj struct {
	refcnt.Count
	parent *obj
	kids   map[string]*obj
	data   P
}

func newObj(parent *obj) *obj {
	o := &obj{parent: parent, kids: map[string]*obj{}}
	o.Init(o)
	if parent != nil {
		parent.Inc()
	}
	return o
}
func (o *obj) Release() {
	if !o.Dec() {
		return
	}
	o.data.Put()
	if o.parent != nil {
		delete(o.parent.kids, "")
		o.parent.Release()
	}
}
func (o *obj) child(name string) (*obj, error) {
	if c, ok := o.kids[name]; ok && c.TryInc() {
		return c, nil
	}
	c := newObj(o)
	var err error
	if c.data, err = load(name); err != nil {
		c.Release()
		return nil, err
	}
	o.kids[name] = c
	return c, nil
}
func walk(root *obj, path []string) (*obj, error) {
	cur := root
	cur.Inc()
	for _, name := range path {
		next, err := cur.child(name)
		cur.Release()
		if err != nil {
			return nil, err
		}
		cur = next
	}
	return cur, nil
}
func (o *obj) lookup(name string) (*obj, bool) {
	c, ok := o.kids[name]
	return c, ok && c.TryInc()
}
func (o *obj) try() (*obj, bool) { return o, o.TryInc() }
func useLookup(o *obj) {
	if c, ok := o.lookup("a"); ok {
		c.Release()
	}
	if c, ok := o.try(); ok {
		c.Release()
	}
}
func (o *obj) live() (out []*obj) {
	for _, c := range o.kids {
		if c.TryInc() {
			out = append(out, c)
		}
	}
	return out
}
func visit(o *obj, f func(*obj) error) error {
	kids := o.live()
	for i, c := range kids {
		err := f(c)
		c.Release()
		if err != nil {
			for _, c := range kids[i+1:] {
				c.Release()
			}
			return err
		}
	}
	return nil
}
func spawn(o *obj, n int) {
	var wg sync.WaitGroup
	for range n {
		o.Inc()
		wg.Go(func() { defer o.Release() })
	}
	wg.Wait()
}

type lease struct {
	p     P
	owned bool
}

func (l lease) Done() {
	if l.owned {
		l.p.Put()
	}
}
func rent(p P, fresh bool) lease {
	if fresh {
		return lease{mk(), true}
	}
	return lease{p: p}
}
func useRent(p P, b bool) { l := rent(p, b); defer l.Done() }
func maybe(p P) (P, bool) {
	if len(p.Value()) > 0 {
		return p, false
	}
	return mk(), true
}
func useMaybe(p P) {
	q, copied := maybe(p)
	if copied {
		defer q.Put()
	}
	_ = q.Value()
}

type event interface{ discard() }
type dataEvent struct{ p P }
type tick struct{}

func (d dataEvent) discard() { d.p.Put() }
func (tick) discard()        {}
func nextEvent(b bool) event {
	if b {
		return tick{}
	}
	return dataEvent{mk()}
}
func handle(b bool) {
	switch e := nextEvent(b).(type) {
	case dataEvent:
		e.p.Put()
	case tick:
	}
	nextEvent(b).discard()
}

type shard struct{ m map[string]P }
type sharded struct{ shards [4]shard }

func (s *sharded) of(k string) *shard { return &s.shards[len(k)%4] }
func (s *sharded) Set(k string, p P) {
	sh := s.of(k)
	old, had := sh.m[k]
	sh.m[k] = p
	if had {
		old.Put()
	}
}
func (s *sharded) Add(k string, p P) bool {
	_, had := s.of(k).m[k]
	if !had {
		s.of(k).m[k] = p
	}
	return !had
}
func useSharded(s *sharded) {
	p := mk()
	if !s.Add("a", p) {
		p.Put()
	}
}

type gens struct{ young, old map[string]P }

func (g *gens) Rotate() {
	for _, p := range g.old {
		p.Put()
	}
	g.old, g.young = g.young, map[string]P{}
}
func (g *gens) Get(k string) P {
	p, ok := g.young[k]
	if !ok {
		if p, ok = g.old[k]; ok {
			delete(g.old, k)
		} else {
			p = mk()
		}
		g.young[k] = p
	}
	return p.Get()
}

type ringq struct {
	s       []P
	head, n int
}

func (r *ringq) Push(p P) {
	if r.n == len(r.s) {
		grown := make([]P, 2*r.n+1)
		k := copy(grown, r.s[r.head:])
		copy(grown[k:], r.s[:r.head])
		r.s, r.head = grown, 0
	}
	r.s[(r.head+r.n)%len(r.s)] = p
	r.n++
}
func (r *ringq) Pop() P {
	p := r.s[r.head]
	r.s[r.head] = P{}
	r.head = (r.head + 1) % len(r.s)
	r.n--
	return p
}
func useRing() {
	var r ringq
	r.Push(mk())
	for r.n > 0 {
		r.Pop().Put()
	}
}

type cell struct {
	p    P
	next *cell
}

func linked(n int) {
	var head *cell
	for range n {
		head = &cell{mk(), head}
	}
	for c := head; c != nil; c = c.next {
		c.p.Put()
	}
}
func publish(s *sharedptr.Slot[[]byte]) bool {
	p := mk()
	ok := s.CompareAndSwap(P{}, p)
	if !ok {
		p.Put()
	}
	return ok
}
func lazySlot(s *sharedptr.Slot[[]byte]) P {
	p := mk()
	q := p.Get()
	if s.CompareAndSwap(P{}, q) {
		return p
	}
	q.Put()
	p.Put()
	return s.Load()
}
func offer(s *sharedptr.Slot[[]byte], p P) bool { return s.CompareAndSwap(P{}, p) }
func useOffer(s *sharedptr.Slot[[]byte]) {
	if p := mk(); !offer(s, p) {
		p.Put()
	}
}
