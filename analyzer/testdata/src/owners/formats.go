package owners

type format uint8

const (
	plain format = iota
	packed
)

func (f format) isPacked() bool { return f == packed }

func pack(b *buffer) (*buffer, format) {
	if b.size() < 100 {
		return b, plain
	}
	return newBuffer(), packed
}

func sizeOnWire(b *buffer) int {
	wire, f := pack(b)
	if f.isPacked() {
		defer wire.free()
	}
	return wire.size()
}

func sizeOnWireBackwards(b *buffer) int {
	wire, f := pack(b) // want `wire, from pack, is never released`
	if !f.isPacked() {
		wire.ref()
		defer wire.free()
	}
	return wire.size()
}
