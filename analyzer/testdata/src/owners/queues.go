package owners

type message struct {
	body *buffer
	err  error
}

type inbox struct {
	messages chan message
	closed   bool
}

func (in *inbox) get() { (<-in.messages).body.free() }

func (in *inbox) put(m message) {
	if in.closed {
		if m.body != nil {
			m.body.free()
		}
		return
	}
	in.messages <- m
}

func (in *inbox) putOrDrop(m message) {
	if in.closed {
		return
	}
	in.messages <- m
}

func (in *inbox) putOrClose(m message) {
	if m.err != nil {
		in.closed = true
		return
	}
	in.messages <- m
}

func (in *inbox) relay(m message) { in.putOrDrop(m) }

func deliver(in *inbox) {
	in.put(message{body: newBuffer()})
	in.putOrClose(message{body: newBuffer()})
	in.relay(message{body: newBuffer()}) // want `the reference from newBuffer is not released on every path`
}

// Nothing shows who owns a result of split, and one caller is no judge of another.
type splitter interface{ split() ([]*buffer, error) }

func splitAndFree(s splitter) error {
	pieces, err := s.split()
	if err != nil {
		return err
	}
	for _, b := range pieces {
		b.free()
	}
	return nil
}

func splitWithoutFree(s splitter) (int, error) {
	pieces, err := s.split()
	return len(pieces), err
}
