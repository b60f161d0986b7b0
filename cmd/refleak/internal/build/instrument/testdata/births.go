package p

type Buffer struct {
	refs int
	data []byte
}

func (b *Buffer) Retain() { b.refs++ }

func (b *Buffer) Release() {
	if b.refs--; b.refs == 0 {
		b.data = nil
	}
}

type Outer struct {
	name string
	Buffer
}

var (
	static  = &Buffer{refs: 1}
	dynamic = &Buffer{refs: 1, data: read()}
)

func read() []byte

func pointers(data []byte, use func(*Buffer, []byte)) []*Buffer {
	use(&Buffer{refs: 1, data: data}, nil)
	use(&Buffer{refs: 1, data: data}, read())
	use(&Buffer{refs: 1, data: data[1:]}, read())
	_ = &Outer{Buffer: Buffer{1, nil}}
	_ = &Outer{Buffer: value()}
	_ = new(Buffer{refs: 1})
	return []*Buffer{{refs: 1}, {}}
}

func value() Buffer { return Buffer{refs: 1} }

func values(p *Buffer, slots []Buffer, n int) {
	first := Buffer{refs: 1}
	var second = value()
	*p = Buffer{refs: 1}
	slots[n] = Buffer{}
	slots[n], n = Buffer{refs: 1}, n+1
	clone := *p
	slots = append(slots, first, second, clone, Buffer{refs: 1})
	_ = map[int]Buffer{0: {refs: 1}}
}

func open(name string) *Buffer {
	b := &Buffer{refs: 1}
	if name == "" {
		return nil
	}
	return b
}

type Shifted struct {
	extraRefs int
	data      []byte
}

func (s *Shifted) Retain() { s.extraRefs++ }

func (s *Shifted) Release() {
	if s.extraRefs--; s.extraRefs < 0 {
		s.data = nil
	}
}

func zeros(p *Shifted) []*Shifted {
	var declared, room Shifted
	literal := Shifted{}
	room = *p
	*p = Shifted{}
	return []*Shifted{new(Shifted), {}, &declared, &literal, &room}
}
