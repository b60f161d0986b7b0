package firstcontact

import (
	"fmt"
	"io"
)

// lookUpBriefly, in this package, gives back the reference that it takes.
func room(b *Buf) int {
	b.retain() // want `is never released, assuming that it is the function's own to release, as in others`
	return b.size()
}

func trimmed(b *Buf, n int) *Buf {
	if len(b.Data) == 0 {
		b.retain()
		return b
	}
	if n > b.size() {
		return b // want `b is returned with a reference for the caller on some paths, and without one on others: call retain`
	}
	return newBuf()
}

// Its caller can compare the two.
func trimmedOrSame(b *Buf, n int) *Buf {
	if n > b.size() {
		return b
	}
	return newBuf()
}

// A Footer's helper takes a reference by hand, for its caller.
type Footer struct {
	refs int
	keys []string
}

func (f *Footer) addRef() { f.refs++ }

func (f *Footer) decRef() {
	if f.refs--; f.refs == 0 {
		f.keys = nil
	}
}

func (f *Footer) pinnedKeys() []string { f.refs++; return f.keys }

func (f *Footer) count() int {
	defer f.decRef()
	return len(f.pinnedKeys())
}

func (f *Footer) first() string {
	keys := f.pinnedKeys() // want `the reference that f.pinnedKeys takes is not released on every path`
	if len(keys) == 0 {
		return ""
	}
	f.decRef()
	return keys[0]
}

type page struct {
	refs int
	text []byte
}

func newPage() *page { return &page{refs: 1} }
func (p *page) ref() { p.refs++ }

func (p *page) unref() {
	if p.refs--; p.refs == 0 {
		p.text = nil
	}
}

func (p *page) Write(text []byte) (int, error) {
	p.text = append(p.text, text...)
	return len(text), nil
}

type encoder struct{ out io.Writer }

func encode(each func(*encoder)) {
	p := newPage()
	defer p.unref()
	each(&encoder{out: p})
}

func encodeAndDrop(each func(*encoder)) {
	p := newPage() // want `p, from newPage, is never released`
	each(&encoder{out: p})
}

// A Manifest replaces its current page, and lets a hook look at that first.
type Manifest struct {
	current, pending *page
	audit            func(any)
}

func (m *Manifest) announce() { m.audit(m.current) }

func (m *Manifest) advance() {
	m.announce()
	if m.current != nil {
		m.current.unref()
	}
	m.current = newPage()
}

func (m *Manifest) advanceAndDrop() {
	m.announce()
	if m.current != nil {
		println("replacing")
	}
	m.current = newPage() // want `the reference that field current holds is dropped here`
}

func (m *Manifest) prepare() { m.pending.unref(); m.pending = newPage() }

func (m *Manifest) close() {} // want `close does not release field current` `close does not release field pending`

func tooLong(n int) error { return fmt.Errorf("%d bytes are too many", n) }

type outbox struct{ byKey map[string]*page }

func (o *outbox) put(key string) {}

func (o *outbox) add(key string, p *page) error {
	if len(key) > 9 {
		return tooLong(len(key))
	}
	o.byKey[key] = p
	return nil
}

func (o *outbox) close() {
	for _, p := range o.byKey {
		p.unref()
	}
}

func (o *outbox) touch(key string) error {
	p := newPage() // want `p, from newPage, is not released on every path`
	if err := o.add(key, p); err != nil {
		return err
	}
	return nil
}

func (o *outbox) share(key string, p *page) { p.ref(); o.byKey[key] = p }

func (o *outbox) blank() {
	p := &page{refs: 1}
	defer p.unref()
	o.share("", p)
}

func (o *outbox) blankAndKept() {
	p := &page{refs: 1} // want `is never released`
	o.share("", p)
}

// A revision has its acquire from the page, and a release of its own.
type revision struct {
	*page
	live *int
}

func newRevision(live *int) *revision { return &revision{newPage(), live} }

func (r *revision) unref() {
	r.page.unref()
	*r.live--
}

func (r *revision) length() int {
	r.ref()
	defer r.unref()
	return len(r.text)
}
