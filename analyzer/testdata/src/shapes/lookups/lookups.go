// Package lookups holds correct code whose calls may come back with nothing. Nothing here may be reported.
package lookups

import (
	"context"
	"errors"
	"io"
	"iter"
	"sync"
	"sync/atomic"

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

type loader interface {
	Load(string) (P, bool)
}
type mem struct{ m map[string]P }
type none struct{}

func (m mem) Load(k string) (P, bool) { p, ok := m.m[k]; return p.Get(), ok }
func (none) Load(string) (P, bool)    { return P{}, false }
func tiers(ls []loader) P {
	for _, l := range ls {
		if p, ok := l.Load("a"); ok {
			return p
		}
	}
	return mk()
}
func weak(w sharedptr.Weak[[]byte]) (P, bool) { return w.Get() }
func both(a, b sharedptr.Weak[[]byte]) bool {
	x, ok1 := weak(a)
	y, ok2 := weak(b)
	if ok1 {
		defer x.Put()
	}
	if ok2 {
		defer y.Put()
	}
	return ok1 && ok2
}
func syncMap(m *sync.Map) (P, bool) {
	v, ok := m.Load("a")
	if !ok {
		return P{}, false
	}
	return v.(sharedptr.Weak[[]byte]).Get()
}
func found(k string) (P, bool) { p, err := load(k); return p, err == nil }
func sized(m map[string]P) (P, int, bool) {
	p, ok := m["a"]
	return p.Get(), len(m), ok
}
func selectRecv(ctx context.Context, ch chan P) (p P, ok bool) {
	select {
	case p, ok = <-ch:
	case <-ctx.Done():
	}
	return
}
func lockedGet(mu *sync.Mutex, m map[string]P) (p P, ok bool) {
	mu.Lock()
	defer func() { mu.Unlock() }()
	p, ok = m["a"]
	p = p.Get()
	return
}
func localLookup(k string) {
	m := map[string]P{"a": mk(), "b": mk()}
	p, ok := m[k]
	q := p.Get()
	for _, v := range m {
		v.Put()
	}
	if !ok {
		return
	}
	q.Put()
}
func feed(ch chan P) { ch <- mk() }
func use(ctx context.Context, m map[string]P, ch chan P, sm *sync.Map, mu *sync.Mutex) {
	if p, ok := found("a"); ok {
		p.Put()
	}
	if p, _, ok := sized(m); ok {
		p.Put()
	}
	if p, ok := selectRecv(ctx, ch); ok {
		p.Put()
	}
	if p, ok := syncMap(sm); ok {
		p.Put()
	}
	if p, ok := lockedGet(mu, m); ok {
		p.Put()
	}
}

type entry struct {
	p  P
	ok bool
}

func asStruct(m map[string]P) entry { p, ok := m["a"]; return entry{p.Get(), ok} }
func useStruct(m map[string]P) {
	if e := asStruct(m); e.ok {
		e.p.Put()
	}
}
func viaCallback(k string, f func(P, error)) { f(load(k)) }
func useCallback() {
	viaCallback("a", func(p P, err error) {
		if err != nil {
			return
		}
		p.Put()
	})
}
func consume(p P, err error) error {
	if err != nil {
		return err
	}
	p.Put()
	return nil
}
func useConsume() error { return consume(load("a")) }
func goErr() error {
	var p P
	errc := make(chan error, 1)
	go func() { var err error; p, err = load("a"); errc <- err }()
	if err := <-errc; err != nil {
		return err
	}
	p.Put()
	return nil
}
func firstErr() error {
	a, err := load("a")
	var b P
	if err == nil {
		b, err = load("b")
	}
	if err == nil {
		b.Put()
	}
	a.Put()
	return err
}
func ignoreEOF(err error) error {
	if err == io.EOF {
		return nil
	}
	return err
}
func loop() error {
	for {
		p, err := load("a")
		if err != nil {
			return ignoreEOF(err)
		}
		p.Put()
	}
}
func loop2() (err error) {
	var p P
	for p, err = load("a"); err == nil; p, err = load("b") {
		p.Put()
	}
	return err
}

type iterator struct {
	cur P
	err error
}

func (it *iterator) Next() bool { it.cur, it.err = load("a"); return it.err == nil }
func (it *iterator) Take() P    { p := it.cur; it.cur = P{}; return p }
func (it *iterator) Read() P {
	var p P
	p, it.err = load("a")
	return p
}
func (it *iterator) Err() error { return it.err }
func useIterator(it *iterator) error {
	for it.Next() {
		it.Take().Put()
	}
	p := it.Read()
	if err := it.Err(); err != nil {
		return err
	}
	p.Put()
	return nil
}
func borrowed(keys []string) iter.Seq[P] {
	return func(yield func(P) bool) {
		for range keys {
			p := mk()
			more := yield(p)
			p.Put()
			if !more {
				return
			}
		}
	}
}
func count(keys []string) (n int, last P) {
	for p := range borrowed(keys) {
		n += len(p.Value())
		last.Put()
		last = p.Get()
	}
	return
}

type page struct {
	refs refcnt.Count
	id   int
}

func newPage() *page     { p := &page{}; p.refs.Init(p); return p }
func (p *page) Retain()  { p.refs.Inc() }
func (p *page) Release() { p.refs.Dec() }

type Ref interface {
	Retain()
	Release()
}

func retained[T Ref](v T) T { v.Retain(); return v }
func releaseAll[T Ref](vs ...T) {
	for _, v := range vs {
		v.Release()
	}
}
func assign[T Ref](dst *T, v T) { v.Retain(); (*dst).Release(); *dst = v }

type frame struct {
	pg   *page
	last atomic.Pointer[page]
}

func (f *frame) Close() { releaseAll(f.pg) }
func useGeneric() {
	a := newPage()
	f := &frame{pg: retained(a)}
	b := newPage()
	assign(&f.pg, b)
	releaseAll(a, b)
	f.Close()
}

type pager struct{ m map[int]*page }

func (pg *pager) find(id int) (*page, bool) {
	p, ok := pg.m[id]
	if ok {
		p.Retain()
	}
	return p, ok
}
func (pg *pager) getOrCreate(id int) (p *page, created bool) {
	if p, ok := pg.find(id); ok {
		return p, false
	}
	p = newPage()
	pg.m[id] = retained(p)
	return p, true
}
func (pg *pager) loadOrStore(id int, fresh *page) *page {
	if p, ok := pg.find(id); ok {
		fresh.Release()
		return p
	}
	pg.m[id] = retained(fresh)
	return fresh
}
func (pg *pager) Close() {
	for id, p := range pg.m {
		p.Release()
		delete(pg.m, id)
	}
}
func (pg *pager) cachedOrScratch(id int) (p *page, scratch bool) {
	if id < 0 {
		return newPage(), true
	}
	p = newPage()
	pg.m[id] = p
	return p, false
}
func usePager(pg *pager) {
	p, _ := pg.getOrCreate(1)
	p.Release()
	pg.loadOrStore(2, newPage()).Release()
	if q, scratch := pg.cachedOrScratch(p.id); scratch {
		q.Release()
	}
}
func (pg *pager) open(id int, own bool) *page {
	p := newPage()
	if !own {
		pg.m[id] = p
	}
	return p
}
func useOpen(pg *pager) {
	pg.open(1, false)
	pg.open(1, true).Release()
}
