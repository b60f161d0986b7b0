package subject

type buffer struct {
	refs int
	data []byte
}

func newBuffer() *buffer { return &buffer{refs: 1} }

func (b *buffer) retain() { b.refs++ }

func (b *buffer) release() {
	if b.refs--; b.refs == 0 {
		b.data = nil
	}
}

func caught() int {
	b := newBuffer()
	defer b.release()
	return len(b.data)
}

// Without its release this only borrows, and nobody calls it.
func missed(b *buffer) { b.release() }

// A finding that is there already must not count for a removal.
func leaks() { newBuffer() }
