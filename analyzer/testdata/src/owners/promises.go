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
