// Package verdicts has references that exist only if an error or a bool says so, each beside a broken twin.
package verdicts

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"sync"

	"github.com/refleak/refleak/refcnt"
	"github.com/refleak/refleak/sharedptr"
)

type ptr = sharedptr.Ptr[int]

func load(key string) (ptr, error) {
	if key == "" {
		return ptr{}, errors.New("no key")
	}
	return sharedptr.New(1, nil), nil
}

func lookup(m map[string]ptr) (ptr, bool) { v, ok := m["k"]; return v.Get(), ok }
func cast(x any) (ptr, bool)              { v, ok := x.(ptr); return v.Get(), ok }
func receive(ch chan ptr) (ptr, bool)     { v, ok := <-ch; return v, ok }
func feed(ch chan ptr)                    { ch <- sharedptr.New(1, nil) }

func commaOK(m map[string]ptr, x any, ch chan ptr) {
	if p, ok := lookup(m); ok {
		p.Put()
	}
	if p, ok := cast(x); ok {
		p.Put()
	}
	if p, ok := receive(ch); ok {
		p.Put()
	}
}

func commaOKBroken(m map[string]ptr, x any, ch chan ptr) {
	if p, ok := lookup(m); !ok { // want `p, from lookup, is`
		p.Put()
	}
	if p, ok := cast(x); !ok { // want `p, from cast, is`
		p.Put()
	}
	if p, ok := receive(ch); !ok { // want `p, from receive, is`
		p.Put()
	}
}

func update(s *sharedptr.Slot[int]) {
	for {
		old := s.Load()
		next := sharedptr.New(old.Value()+1, nil)
		swapped := s.CompareAndSwap(old, next)
		old.Put()
		if swapped {
			return
		}
		next.Put()
	}
}

func updateBroken(s *sharedptr.Slot[int]) {
	for {
		old := s.Load()
		next := sharedptr.New(old.Value()+1, nil) // want `next, from sharedptr.New, is not put on every path`
		swapped := s.CompareAndSwap(old, next)
		old.Put()
		if swapped {
			return
		}
	}
}

func into(dst *ptr) (err error) { *dst, err = load("k"); return err }
func errorFirst() (error, ptr)  { p, err := load("k"); return err, p }
func locked(f func())           { f() }

func retry(n int, f func() error) (err error) {
	for range n {
		if err = f(); err == nil {
			break
		}
	}
	return err
}

func elsewhere() {
	var a, b, c ptr
	if into(&a) == nil {
		a.Put()
	}
	var err error
	if locked(func() { b, err = load("k") }); err == nil {
		b.Put()
	}
	if retry(3, func() (err error) { c, err = load("k"); return err }) == nil {
		c.Put()
	}
	if err, d := errorFirst(); err == nil {
		d.Put()
	}
}

func elsewhereBroken() {
	var a, b ptr
	if into(&a) != nil { // want `that into stores`
		a.Put()
	}
	var err error
	if locked(func() { b, err = load("k") }); err != nil { // want `that locked stores`
		b.Put()
	}
	if err, d := errorFirst(); err != nil { // want `d, from errorFirst, is`
		d.Put()
	}
}

func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("loading: %w", err)
}

func wrapped() {
	p, err := load("k")
	if _, ok := errors.AsType[*fs.PathError](err); ok || wrap(err) != nil {
		return
	}
	p.Put()
}

func wrappedBroken() {
	p, err := load("k") // want `p, from load, is`
	if wrap(err) == nil {
		return
	}
	p.Put()
}

func all(keys []string) iter.Seq2[ptr, error] {
	return func(yield func(ptr, error) bool) {
		for _, key := range keys {
			if !yield(load(key)) {
				return
			}
		}
	}
}

func ranged(keys []string) {
	for p, err := range all(keys) {
		if err != nil {
			return
		}
		p.Put()
	}
}

func rangedBroken(keys []string) {
	for p, err := range all(keys) { // want `from the range is not put on every path`
		if err != nil || p.Value() == 0 {
			return
		}
		p.Put()
	}
}

type queue struct{ items []ptr }

func (q *queue) push(p ptr)  { q.items = append(q.items, p) }
func (q *queue) empty() bool { return len(q.items) == 0 }

func (q *queue) pop() (ptr, bool) {
	if len(q.items) == 0 {
		return ptr{}, false
	}
	p := q.items[0]
	q.items = q.items[1:]
	return p, true
}

func drain(p ptr) {
	q := new(queue)
	q.push(p.Get())
	for !q.empty() {
		next, _ := q.pop()
		next.Put()
	}
}

func drainBroken(p ptr) {
	q := new(queue)
	q.push(p.Get()) // want `the reference from p.Get is`
	for !q.empty() {
		next, _ := q.pop()
		println(next.Value())
	}
}

type conn struct {
	refs refcnt.Count
	id   string
}

type table struct{ conns map[string]*conn }

func (t *table) get(id string) *conn {
	if c := t.conns[id]; c != nil && c.refs.TryInc() {
		return c
	}
	c := &conn{id: id}
	c.refs.Init(c)
	t.conns[id] = c
	return c
}

func (t *table) put(c *conn) {
	if c.refs.Dec() {
		delete(t.conns, c.id)
	}
}

func (t *table) name(id string) string {
	c := t.get(id)
	defer t.put(c)
	return c.id
}

func (t *table) nameBroken(id string) string {
	c := t.get(id) // want `c, from t.get, is not released on every path`
	if c.id == "" {
		return "none"
	}
	defer t.put(c)
	return c.id
}

func checkTwice(mu *sync.Mutex, m map[string]ptr, key string) {
	if _, ok := m[key]; ok {
		return
	}
	fresh := sharedptr.New(1, nil)
	mu.Lock()
	defer mu.Unlock()
	if _, ok := m[key]; ok {
		fresh.Put()
		return
	}
	m[key] = fresh
}

func checkTwiceBroken(mu *sync.Mutex, m map[string]ptr, key string) {
	if _, ok := m[key]; ok {
		return
	}
	fresh := sharedptr.New(1, nil) // want `fresh, from sharedptr.New, is not put on every path`
	mu.Lock()
	defer mu.Unlock()
	if _, ok := m[key]; ok {
		return
	}
	m[key] = fresh
}

type decoder struct{ err error }

func (d *decoder) next() ptr {
	p, err := load("k")
	d.err = err
	return p
}

func sticky(d *decoder) {
	if p := d.next(); d.err == nil {
		p.Put()
	}
}

func stickyBroken(d *decoder) {
	if p := d.next(); d.err != nil { // want `p, from d.next, is`
		p.Put()
	}
}

func orReason() (ptr, string) {
	p, err := load("k")
	if err != nil {
		return ptr{}, "missing"
	}
	return p, ""
}

func reasoned() {
	if p, why := orReason(); why == "" {
		p.Put()
	}
}

func reasonedBroken() {
	if p, why := orReason(); why != "" { // want `p, from orReason, is`
		p.Put()
	}
}
