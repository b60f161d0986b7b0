package probe

// A PlainCounter stands in for an ordinary integer. Its reads and writes are
// ordinary too, so the race detector finds what it found before.
type PlainCounter[N Integer] struct{ count }

// Plain returns the counter at address.
func Plain[N Integer](kind *Kind, owner any, address *N) PlainCounter[N] {
	return PlainCounter[N]{countAt(kind, owner, address)}
}

// Marking says that the change is to a flag or a sentinel, and not to references.
func (c PlainCounter[N]) Marking() PlainCounter[N] {
	c.mode = marking
	return c
}

// Within says that the change is made by the call that r stands for.
func (c PlainCounter[N]) Within(r Release) PlainCounter[N] {
	c.count = c.within(r)
	return c
}

func (c PlainCounter[N]) Add(n N) {
	step, value := c.format().Step(uint64(n)), (*N)(c.address)
	known := c.lowering(step)
	*value += n
	c.changed(step, uint64(*value), known)
}

func (c PlainCounter[N]) Sub(n N) { c.Add(-n) }

func (c PlainCounter[N]) Store(n N) {
	old := c.format().Read(c.address)
	*(*N)(c.address) = n
	c.stored(old, uint64(n))
}
