package firstcontact

import "io"

type Shared struct {
	refs int
	file io.Closer
}

func (s *Shared) addRef() io.Closer { s.refs++; return s.file }

func (s *Shared) decRef() {
	if s.refs--; s.refs == 0 {
		s.file.Close()
	}
}

func useShared(s *Shared, fail bool) {
	s.addRef() // want `the reference that s.addRef takes is not released on every path`
	if fail {
		return
	}
	s.decRef()
}

type cell struct {
	refs    int
	destroy func()
}

type Rc struct{ cell *cell }

func (r *Rc) addRef() *Rc { r.cell.refs++; return &Rc{r.cell} }

func (r *Rc) release() {
	if r.cell.refs--; r.cell.refs == 0 {
		r.cell.destroy()
	}
	r.cell = nil
}

func useRc(r *Rc, fail bool) {
	r.addRef().release()
	mine := r.addRef() // want `mine, from r.addRef, is not released on every path`
	if fail {
		return
	}
	mine.release()
}

type Texture struct{ id, refcount int }

func deleteTexture(int) {}

func newTexture() *Texture { return &Texture{refcount: 1} }
func (t *Texture) incref() { t.refcount++ }

func (t *Texture) dispose() {
	if t.refcount > 1 {
		t.refcount--
		return
	}
	deleteTexture(t.id)
}

func draw(fail bool) {
	newTexture().dispose()
	t := newTexture() // want `t, from newTexture, is not released on every path`
	if fail {
		return
	}
	t.dispose()
}

// The table, and no method of an entry, moves an entry's count.
type entry struct {
	refs int
	name string
}

type table struct{ entries map[string]*entry }

func (t *table) get(name string) *entry {
	e := t.entries[name]
	if e != nil {
		e.refs++
	}
	return e
}

func (t *table) put(e *entry) {
	if e.refs--; e.refs == 0 {
		delete(t.entries, e.name)
	}
}

func useTable(t *table, fail bool) {
	t.put(t.get("first"))
	e := t.get("second") // want `e, from t.get, is not released on every path`
	if fail {
		return
	}
	t.put(e)
}

type Packet struct {
	count int32
	data  []byte
}

func newPacket() *Packet         { return &Packet{count: 1} }
func (p *Packet) addRef(n int32) { p.count += n }

func (p *Packet) release(n int32) {
	if p.count -= n; p.count <= 0 {
		p.data = nil
	}
}

func fanOut(n int32, fail bool) {
	many := newPacket()
	many.addRef(n)
	many.release(n + 1)
	one := newPacket() // want `one, from newPacket, is not released on every path`
	if fail {
		return
	}
	one.release(1)
}

// A snapshot lowers the counts of its entries by hand, after other code has seen it.
type snapshot struct {
	refs    int
	entries []*entry
}

var retired []*snapshot

func (s *snapshot) add(t *table) { s.entries = append(s.entries, t.get("")) }
func (s *snapshot) ref()         { s.refs++ }

func (s *snapshot) unref() {
	if s.refs--; s.refs == 0 {
		retired = append(retired, s)
		s.unrefEntries()
	}
}

func (s *snapshot) unrefEntries() {
	for _, e := range s.entries {
		e.refs--
	}
}
