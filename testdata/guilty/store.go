package guilty

type Store struct {
	table *Table
	view  *Buf
}

// The table leads to the view, but its release would not free that.
func OpenStore() *Store {
	s := &Store{view: New()}            // guilty: Store.view
	s.table = &Table{refs: 1, store: s} // guilty: Store.table
	return s
}

func (s *Store) Close() { s.table = nil }

// A Journal's pages point back at it.
type Journal struct{ head *Buf }

type Page struct{ journal *Journal }

func (p *Page) Close() {}

func (j *Journal) Page() *Page {
	head := j.head
	head.Retain() // guilty: neither
	return &Page{j}
}

func (j *Journal) Rotate() {
	j.head = New() // guilty: replaced without a release at store.go:31
}

func (j *Journal) Close() { j.head.Release() }
