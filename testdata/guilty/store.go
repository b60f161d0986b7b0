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
