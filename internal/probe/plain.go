package probe

// A PlainCounter stands in for an ordinary integer. Its reads and writes are
// ordinary too, so the race detector finds what it found before.
type PlainCounter[N Integer] struct{ count }

// Plain returns the counter at address.
func Plain[N Integer](owner any, address *N) PlainCounter[N] {
	return PlainCounter[N]{countAt(owner, address)}
}

// ZeroIsOne says that the value zero stands for one reference.
func (c PlainCounter[N]) ZeroIsOne() PlainCounter[N] {
	c.format.ZeroIsOne = true
	return c
}

func (c PlainCounter[N]) Add(n N) {
	step, value := c.format.Step(uint64(n)), (*N)(c.address)
	c.lowering(step)
	*value += n
	c.changed(step, uint64(*value))
}

func (c PlainCounter[N]) Sub(n N) { c.Add(-n) }

func (c PlainCounter[N]) Store(n N) {
	old := c.format.Read(c.address)
	*(*N)(c.address) = n
	c.stored(old, uint64(n))
}
