package owners

type sink interface {
	//refleak:consume b
	accept(b *buffer)
}

type counting struct{ total int }

func (c *counting) accept(b *buffer) {
	defer b.free()
	c.total += b.size()
}

type keeping struct{ last *buffer }

func (k *keeping) accept(b *buffer) {
	if k.last != nil {
		k.last.free()
	}
	k.last = b
}

type forgetful struct{ total int }

func (f *forgetful) accept(b *buffer) { // want `b is declared as consumed, but is never released`
	f.total += b.size()
}

// It is no sink, so it promises nothing.
type stranger struct{}

func (stranger) accept(b *buffer) int { return b.size() }

// Where implementations differ, either may be the wrong one.
type drain interface{ drain(b *buffer) }

func (*counting) drain(b *buffer) { b.free() }
func (*keeping) drain(b *buffer)  { b.free() }

func (f *forgetful) drain(b *buffer) { f.total += b.size() }

type holder interface{ adopt(*buffer) error }

func give(h holder, b *buffer) error {
	b.ref()
	return h.adopt(b)
}

func lendAndForget(h holder, b *buffer) error {
	b.ref() // want `not released on every path`
	if err := h.adopt(b); err != nil {
		return err
	}
	b.free()
	return nil
}
