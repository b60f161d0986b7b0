// Package stores holds correct versioned stores, registries and sessions. Nothing here may be reported.
package stores

import (
	"context"
	"errors"
	"fmt"
	"io"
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

type segment struct {
	refs refcnt.Count
	id   int
}

func openSegment(id int) (*segment, error) {
	if id < 0 {
		return nil, errX
	}
	s := &segment{id: id}
	s.refs.Init(s)
	return s, nil
}
func (s *segment) Retain()  { s.refs.Inc() }
func (s *segment) Release() { s.refs.Dec() }

type version struct {
	refs refcnt.Count
	segs []*segment
}

func (v *version) Retain() { v.refs.Inc() }
func (v *version) Release() {
	if v.refs.Dec() {
		for _, s := range v.segs {
			s.Release()
		}
	}
}
func newVersion(segs []*segment) *version {
	v := &version{segs: slices.Clone(segs)}
	v.refs.Init(v)
	for _, s := range segs {
		s.Retain()
	}
	return v
}

type db struct {
	mu  sync.Mutex
	cur *version
}

func (d *db) snapshot() *version {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cur.Retain()
	return d.cur
}
func (d *db) install(v *version) {
	d.mu.Lock()
	d.cur, v = v, d.cur
	d.mu.Unlock()
	if v != nil {
		v.Release()
	}
}
func (d *db) Close() { d.install(nil) }
func (d *db) flush(id int) error {
	s, err := openSegment(id)
	if err != nil {
		return err
	}
	defer s.Release()
	v := d.snapshot()
	defer v.Release()
	d.install(newVersion(append(slices.Clip(v.segs), s)))
	return nil
}
func (d *db) compact(ids []int) (err error) {
	var outs []*segment
	defer func() {
		for _, s := range outs {
			s.Release()
		}
	}()
	for _, id := range ids {
		s, err := openSegment(id)
		if err != nil {
			return err
		}
		outs = append(outs, s)
	}
	slices.SortFunc(outs, func(a, b *segment) int { return a.id - b.id })
	d.install(newVersion(outs))
	return nil
}

type cursor struct {
	v      *version
	closed atomic.Bool
}

func (d *db) cursor() *cursor { return &cursor{v: d.snapshot()} }
func (c *cursor) Close() error {
	if !c.closed.CompareAndSwap(false, true) {
		return errX
	}
	c.v.Release()
	return nil
}
func (c *cursor) Refresh(d *db) {
	v := d.snapshot()
	if v == c.v {
		v.Release()
		return
	}
	c.v.Release()
	c.v = v
}
func read(d *db) (err error) {
	c := d.cursor()
	defer func() { err = errors.Join(err, c.Close()) }()
	c.Refresh(d)
	return nil
}
func closeInto(c io.Closer, err *error) { *err = errors.Join(*err, c.Close()) }
func read2(d *db) (err error) {
	c := d.cursor()
	defer closeInto(c, &err)
	return nil
}

type registry struct {
	mu sync.Mutex
	m  map[int]*segment
}

func (r *registry) get(id int) (*segment, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s, ok := r.m[id]
	if !ok {
		var err error
		if s, err = openSegment(id); err != nil {
			return nil, err
		}
		r.m[id] = s
	}
	s.Retain()
	return s, nil
}
func (r *registry) evictIdle() {
	for id, s := range r.m {
		if s.refs.Load() == 1 {
			delete(r.m, id)
			s.Release()
		}
	}
}
func (r *registry) pinAll(ids []int) (release func(), err error) {
	pinned := make([]*segment, 0, len(ids))
	release = func() {
		for _, s := range pinned {
			s.Release()
		}
	}
	for _, id := range ids {
		s, err := r.get(id)
		if err != nil {
			release()
			return nil, err
		}
		pinned = append(pinned, s)
	}
	return release, nil
}
func usePins(r *registry) error {
	release, err := r.pinAll([]int{1})
	if err != nil {
		return err
	}
	time.AfterFunc(time.Second, release)
	return nil
}

type weakTable struct{ m map[int]*segment }

func (t *weakTable) open(id int) *segment {
	if s := t.m[id]; s != nil {
		s.Retain()
		return s
	}
	s, _ := openSegment(1)
	t.m[id] = s
	return s
}
func (t *weakTable) Close()        { clear(t.m) }
func (t *weakTable) forget(id int) { delete(t.m, id) }

type session struct {
	refs refcnt.Count
	ch   chan int
}

func (s *session) Unref() {
	if s.refs.Dec() {
		close(s.ch)
	}
}
func startSession() *session {
	s := &session{ch: make(chan int)}
	s.refs.Init(s)
	s.refs.Add(2)
	go s.loop()
	go s.loop()
	return s
}
func (s *session) loop() { defer s.Unref(); <-s.ch }
func (s *session) do(f func()) bool {
	if !s.refs.TryInc() {
		return false
	}
	go func() { defer s.Unref(); f() }()
	return true
}
func (s *session) enter() error {
	if s.refs.TryInc() {
		return nil
	}
	return errX
}
func (s *session) call(f func() error) error {
	if err := s.enter(); err != nil {
		return fmt.Errorf("call: %w", err)
	}
	defer s.Unref()
	return f()
}
func (s *session) maybeHold(hold bool, f func()) {
	held := hold && s.refs.TryInc()
	f()
	if held {
		s.Unref()
	}
}

type debouncer struct {
	t *time.Timer
	p P
}

func (d *debouncer) set(p P) {
	if d.t != nil && d.t.Stop() {
		d.p.Put()
	}
	q := p.Get()
	d.p = q
	d.t = time.AfterFunc(time.Second, func() { q.Put() })
}

func race(ctx context.Context, keys []string) (P, error) {
	type result struct {
		p   P
		err error
	}
	ch := make(chan result, len(keys))
	for _, k := range keys {
		go func() { p, err := load(k); ch <- result{p, err} }()
	}
	var first P
	var errs []error
	for range keys {
		r := <-ch
		switch {
		case r.err != nil:
			errs = append(errs, r.err)
		case first.IsNil():
			first = r.p
		default:
			r.p.Put()
		}
	}
	if first.IsNil() {
		return P{}, errors.Join(errs...)
	}
	return first, nil
}
func merge(a, b <-chan P, out chan<- P) {
	x, okx := <-a
	y, oky := <-b
	for okx || oky {
		if !oky || okx && len(x.Value()) < len(y.Value()) {
			out <- x
			x, okx = <-a
		} else {
			out <- y
			y, oky = <-b
		}
	}
}
func source(out chan<- P) { out <- mk() }
func stage(in <-chan P) <-chan P {
	out := make(chan P)
	go func() {
		defer close(out)
		for p := range in {
			q := mk()
			p.Put()
			out <- q
		}
	}()
	return out
}
func transforms(p P, fs []func(P) (P, error)) (P, error) {
	cur := p.Get()
	for _, f := range fs {
		next, err := f(cur)
		cur.Put()
		if err != nil {
			return P{}, err
		}
		cur = next
	}
	return cur, nil
}
func fallback(k string) (P, error) {
	p, err := load(k)
	if errors.Is(err, errX) {
		p, err = load("default")
	}
	return p, err
}
func status(k string) (P, int) {
	p, err := load(k)
	if err != nil {
		return P{}, 404
	}
	return p, 200
}
func reason(k string) (P, string) {
	p, err := load(k)
	if err != nil {
		return P{}, "missing"
	}
	return p, ""
}
func atEnd(k string) (p P, done bool) {
	p, err := load(k)
	return p, err != nil
}
func useStatus() {
	if p, code := status("a"); code == 200 {
		p.Put()
	}
	if p, why := reason("a"); why == "" {
		p.Put()
	}
	if p, done := atEnd("a"); !done {
		p.Put()
	}
}

type sticky struct{ err error }

func (s *sticky) load(k string) P {
	if s.err != nil {
		return P{}
	}
	p, err := load(k)
	s.err = err
	return p
}
func (s *sticky) check(err error) bool {
	if err != nil {
		s.err = err
	}
	return err == nil
}
func useSticky() error {
	var s sticky
	p := s.load("a")
	if s.err != nil {
		return s.err
	}
	defer p.Put()
	q, err := load("b")
	if !s.check(err) {
		return s.err
	}
	q.Put()
	return nil
}
func succeeded(err error) bool { return err == nil }
func useSucceeded() {
	if p, err := load("a"); succeeded(err) {
		p.Put()
	}
}
func fillArray() error {
	var ps [3]P
	for i := range ps {
		var err error
		if ps[i], err = load("a"); err != nil {
			for j := range i {
				ps[j].Put()
			}
			return err
		}
	}
	for i := range ps {
		defer ps[i].Put()
	}
	return nil
}

type config struct{ a, b, c P }

func (c *config) fields() []*P { return []*P{&c.a, &c.b, &c.c} }
func (c *config) Close() {
	for _, f := range c.fields() {
		f.Reset()
	}
}
func newConfig() (_ *config, err error) {
	c := new(config)
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	for _, f := range []*P{&c.a, &c.b} {
		if *f, err = load("a"); err != nil {
			return nil, err
		}
	}
	c.c = mk()
	return c, nil
}
func (c config) Clone() config { c.a, c.b, c.c = c.a.Get(), c.b.Get(), c.c.Get(); return c }
func (c *config) Assign(o *config) {
	old := *c
	*c = o.Clone()
	old.Close()
}
func (c *config) Move() config { m := *c; *c = config{}; return m }
func useConfig() {
	c, err := newConfig()
	if err != nil {
		return
	}
	m := c.Move()
	m.Close()
}
func putAll(ps ...P) {
	for _, p := range ps {
		p.Put()
	}
}
func labelled(rows [][]string) {
	a, b := mk(), mk()
	defer putAll(a, b)
rows:
	for _, row := range rows {
		p := mk()
		for _, k := range row {
			if k == "" {
				p.Put()
				continue rows
			}
		}
		p.Put()
	}
}

type view struct {
	owner P
	b     []byte
}

func (v view) Slice(n int) view { return view{v.owner.Get(), v.b[:n]} }
func (v view) Peek(n int) view  { return view{v.owner, v.b[:n]} }
func (v view) Free()            { v.owner.Put() }
func useView(v view) int {
	s := v.Slice(1)
	defer s.Free()
	return len(s.Peek(1).b)
}

type history struct{ undo, redo []P }

func (h *history) Do(p P) {
	putAll(h.redo...)
	h.redo = h.redo[:0]
	h.undo = append(h.undo, p.Get())
	if len(h.undo) > 9 {
		h.undo[0].Put()
		h.undo = append(h.undo[:0], h.undo[1:]...)
	}
}
func (h *history) Undo() {
	n := len(h.undo) - 1
	h.redo, h.undo = append(h.redo, h.undo[n]), h.undo[:n]
}
func (h *history) Close() { putAll(slices.Concat(h.undo, h.redo)...) }

type dentry struct {
	refs atomic.Int64
	base base
	kids map[string]*dentry
	seg  *segment
}
type base struct{ impl *dentry }

func (b *base) IncRef()   { b.impl.IncRef() }
func (b *base) DecRef()   { b.impl.DecRef() }
func (d *dentry) IncRef() { d.refs.Add(1) }
func (d *dentry) DecRef() {
	if d.refs.Add(-1) == 0 {
		d.seg.Release()
	}
}
func (d *dentry) resolve(name string) *base {
	c := d.kids[name]
	c.IncRef()
	return &c.base
}
func useResolve(d *dentry) { d.resolve("a").DecRef() }

type state struct {
	n    int
	conn P
}

func (s *state) acquire() error {
	if s.n == 0 {
		p, err := load("a")
		if err != nil {
			return err
		}
		s.conn = p
	}
	s.n++
	return nil
}
func (s *state) leave() {
	if s.n--; s.n == 0 {
		s.conn.Reset()
	}
}
func useState() {
	var s state
	if s.acquire() != nil {
		return
	}
	defer s.leave()
}
